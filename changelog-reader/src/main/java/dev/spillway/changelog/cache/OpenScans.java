package dev.spillway.changelog.cache;

import dev.spillway.changelog.index.BlockStore;
import dev.spillway.changelog.index.IndexedCursor;
import dev.spillway.changelog.index.IndexedFile;
import dev.spillway.changelog.index.IndexedFileWriter;
import dev.spillway.changelog.records.ReadMemory;
import dev.spillway.changelog.records.RecordCursor;
import dev.spillway.changelog.records.RecordSource;
import dev.spillway.changelog.records.RowLayout;
import dev.spillway.changelog.split.BucketFile;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the data files that a task has open. An open file holds a whole row group, so a file past
 * the bound is read to its end at once, into a local copy whose cursor holds one small block.
 */
final class OpenScans {
  /** A copy needs its file open too, so fewer would gain nothing. */
  private static final int ALWAYS_OPEN = 2;

  /** Each may hold a connection to an object store. */
  private static final int MOST_OPEN = 32;

  private static final long IN_MEMORY_FILE_BYTES = 64 << 10;
  private static final long CURSOR_BYTES = 24 << 10;

  /** Opens the file in the table, from the start each time. */
  interface Scan {
    RecordCursor open() throws IOException;
  }

  private final TaskScope scope;
  private final ReadMemory memory;
  private final RowLayout layout;
  private int open;

  OpenScans(TaskScope scope, ReadMemory memory, RowLayout layout) {
    this.scope = scope;
    this.memory = memory;
    this.layout = layout;
  }

  RecordCursor open(BucketFile file, Scan scan) throws IOException {
    long bytes = ReadMemory.ofOpen(file, layout.rowType());
    ReadMemory.Share share = memory.newShare();
    boolean staysOpen = open < ALWAYS_OPEN || (open < MOST_OPEN && share.tryResize(bytes));
    share.resize(bytes);
    if (staysOpen) {
      RecordCursor cursor = scan.open();
      open++;
      return new OwnedCursor(
          cursor,
          () -> {
            open--;
            share.close();
          });
    }
    try (share) {
      RecordCursor copy =
          file.meta().fileSize() <= IN_MEMORY_FILE_BYTES
              ? copy(file, scan, new BlockStore.InMemory())
              : null;
      copy = copy != null ? copy : copy(file, scan, scope.newFile());
      return Objects.requireNonNull(copy);
    }
  }

  /** Returns null if the store is in memory and there is no room. */
  private @Nullable RecordCursor copy(BucketFile file, Scan scan, BlockStore store)
      throws IOException {
    ReadMemory.Share share = memory.newShare();
    IndexedFileWriter.Allowance allowance =
        (heap, disk) -> {
          if (store instanceof BlockStore.InMemory) {
            return share.tryResize(heap + CURSOR_BYTES);
          }
          share.resize(heap + CURSOR_BYTES);
          return true;
        };
    Runnable free =
        () -> {
          store.delete();
          share.close();
        };
    RecordCursor cursor = null;
    try {
      IndexedFile index;
      try (RecordSource records = scan.open()) {
        index =
            new IndexedFileWriter(layout, store, allowance, /* compresses= */ true).write(records);
      }
      if (index != null) {
        cursor = new OwnedCursor(new IndexedCursor(index, layout, file.meta().level(), null), free);
      }
      return cursor;
    } finally {
      if (cursor == null) {
        free.run();
      }
    }
  }
}
