package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.Column;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.utils.IOFunction;
import org.jspecify.annotations.Nullable;

/** The files of a sorted run, one open at a time, with the columns that a merge needs. */
final class StoredRun implements BatchSource {
  private final RecordLayout layout;
  private final RecordOrder order;
  private final Iterator<DataFileMeta> files;
  private final IOFunction<DataFileMeta, BatchSource> opener;

  /** Only its last columns are filled. */
  private final Batch added;

  private @Nullable BatchSource file;
  private int level;

  StoredRun(
      RecordLayout layout,
      RecordOrder order,
      List<DataFileMeta> files,
      IOFunction<DataFileMeta, BatchSource> opener,
      BufferAllocator allocator) {
    this.layout = layout;
    this.order = order;
    this.files = files.iterator();
    this.opener = opener;
    this.added = layout.newBatch(allocator);
  }

  @Override
  public @Nullable Batch next() throws IOException {
    Batch stored = file == null ? null : file.next();
    while (stored == null) {
      close();
      if (!files.hasNext()) {
        return null;
      }
      DataFileMeta next = files.next();
      level = next.level();
      file = opener.apply(next);
      stored = file.next();
    }
    added.reset(Long.MAX_VALUE);
    order.write(stored, layout.sortBytes(added), layout.keyLengths(added));
    layout.levels(added).appendRepeated(level, stored.rows());

    int storedCount = layout.storedCount();
    List<Column> columns = new ArrayList<>(stored.columns().subList(0, storedCount));
    columns.addAll(added.columns().subList(storedCount, added.columns().size()));
    columns.addAll(stored.columns().subList(storedCount, stored.columns().size()));
    return new Batch(columns);
  }

  @Override
  public void close() throws IOException {
    BatchSource open = file;
    file = null;
    added.close();
    if (open != null) {
      open.close();
    }
  }
}
