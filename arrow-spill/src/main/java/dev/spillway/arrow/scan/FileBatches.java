package dev.spillway.arrow.scan;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.parquet.read.ParquetBatches;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.io.DataFileMeta;
import org.jspecify.annotations.Nullable;

/** One open data file, whose memory is charged and whose rows are counted. */
final class FileBatches implements BatchSource {
  private final BatchSource stored;
  private final FileLayout layout;
  private final ReadContext context;
  private final long rowGroupBytes;
  private long unread;
  private long charged;

  /** Paimon's reader holds a whole row group, which takes {@code rowGroupBytes} at most. */
  FileBatches(
      BatchSource stored,
      FileLayout layout,
      DataFileMeta file,
      long rowGroupBytes,
      ReadContext context) {
    this.stored = stored;
    this.layout = layout;
    this.context = context;
    this.rowGroupBytes = Math.min(rowGroupBytes, file.fileSize());
    this.unread = file.rowCount();
  }

  @Override
  public @Nullable Batch next() throws IOException {
    Batch read = stored.next();
    if (read == null) {
      context.skippedRows += unread;
      unread = 0;
      return null;
    }
    unread -= read.rows();
    Batch batch = layout.arrange(read);
    if (stored instanceof ParquetBatches decoded) {
      context.decodedRows += read.rows();
      hold(layout.retainedBytes() + decoded.retainedBytes());
    } else {
      context.paimonRows += read.rows();
      hold(layout.retainedBytes() + rowGroupBytes + 2 * read.retainedBytes());
    }
    return batch;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.<AutoCloseable>of(stored, layout, () -> hold(0)));
  }

  private void hold(long bytes) {
    long more = bytes - charged;
    charged = bytes;
    context.charge(more);
  }
}
