package dev.spillway.changelog.cache;

import dev.spillway.arrow.column.BatchSource;
import dev.spillway.changelog.index.BlockStore;
import dev.spillway.changelog.index.CopyLayout;
import dev.spillway.changelog.index.IndexedCursor;
import dev.spillway.changelog.index.IndexedFile;
import dev.spillway.changelog.index.IndexedFileWriter;
import dev.spillway.changelog.split.BucketFile;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the data files that a task has open. An open file holds pages and a batch, so a file past
 * the bound is read to its end at once, into a local copy whose cursor holds one small block.
 */
final class OpenScans {
  /** A copy needs its file open too, so fewer would gain nothing. */
  private static final int ALWAYS_OPEN = 2;

  /** Each may hold a connection to an object store. */
  private static final int MOST_OPEN = 32;

  private static final long IN_MEMORY_FILE_BYTES = 64 << 10;
  private static final long CURSOR_BYTES = 24 << 10;

  /** About the most that an open file holds. */
  private static final long OPEN_BYTES = 16 << 20;

  private final TaskRead task;
  private final CopyLayout layout;
  private int open;

  OpenScans(TaskRead task, CopyLayout layout) {
    this.task = task;
    this.layout = layout;
  }

  /** {@code scan} reads the file in the table, from the start each time. */
  BatchSource open(BucketFile file, Supplier<BatchSource> scan) throws IOException {
    if (open < ALWAYS_OPEN || (open < MOST_OPEN && hasRoomFor(file))) {
      open++;
      return new OwnedRecords(scan.get(), () -> open--);
    }
    BatchSource copy =
        file.meta().fileSize() <= IN_MEMORY_FILE_BYTES
            ? copy(scan, new BlockStore.InMemory())
            : null;
    return copy != null ? copy : Objects.requireNonNull(copy(scan, task.scope.newFile()));
  }

  /** Only asks, since the file charges what it does hold. */
  private boolean hasRoomFor(BucketFile file) {
    try (ReadMemory.Share room = task.memory.newShare()) {
      return room.tryResize(Math.min(OPEN_BYTES, file.meta().fileSize()));
    }
  }

  /** Returns null if the store is in memory and there is no room. */
  private @Nullable BatchSource copy(Supplier<BatchSource> scan, BlockStore store)
      throws IOException {
    ReadMemory.Share share = task.memory.newShare();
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
    BatchSource cursor = null;
    try {
      IndexedFile index;
      try (BatchSource records = scan.get()) {
        index =
            new IndexedFileWriter(layout, store, allowance, /* compresses= */ true).write(records);
      }
      if (index != null) {
        cursor = new OwnedRecords(new IndexedCursor(index, layout, null, 0), free);
      }
      return cursor;
    } finally {
      if (cursor == null) {
        free.run();
      }
    }
  }
}
