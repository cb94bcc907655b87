package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.utils.IOFunction;
import org.jspecify.annotations.Nullable;

/** The files of a sorted run, one open at a time, with the columns that a merge needs. */
final class StoredRun implements BatchSource {
  private final Iterator<DataFileMeta> files;
  private final IOFunction<DataFileMeta, BatchSource> opener;
  private final SortColumns sortColumns;
  private @Nullable BatchSource file;
  private int level;

  StoredRun(
      List<DataFileMeta> files,
      IOFunction<DataFileMeta, BatchSource> opener,
      SortColumns sortColumns) {
    this.files = files.iterator();
    this.opener = opener;
    this.sortColumns = sortColumns;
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
    return sortColumns.addTo(stored, level);
  }

  @Override
  public void close() throws IOException {
    BatchSource open = file;
    file = null;
    sortColumns.close();
    if (open != null) {
      open.close();
    }
  }
}
