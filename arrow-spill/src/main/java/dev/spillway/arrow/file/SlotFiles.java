package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.KeyProjection;
import dev.spillway.arrow.compact.BucketCompactor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** One slot's new data files, rolled by size and by row count. */
public final class SlotFiles {
  // Stock's own interval between looks at a file's size.
  private static final int SIZE_CHECK_ROWS = 1000;

  private final Shared shared;
  private final BucketCompactor.Bucket bucket;
  private final DataFilePathFactory paths;
  private final long firstSequence;
  private final List<DataFileMeta> finished = new ArrayList<>();
  private long finishedRows;
  private DataFiles.@Nullable Open file;
  private @Nullable KeyedSummary summary;

  /** What all slots of a task have in common. A keyed table has {@code keys}. */
  public record Shared(
      FileShape shape,
      DataFiles files,
      @Nullable KeyProjection keys,
      long targetBytes,
      long targetRows) {}

  public SlotFiles(Shared shared, BucketCompactor.Bucket bucket, DataFilePathFactory paths) {
    this.shared = shared;
    this.bucket = bucket;
    this.paths = paths;
    this.firstSequence = bucket.nextSequence();
  }

  /** The sequence number of the slot's first row. */
  public long firstSequence() {
    return firstSequence;
  }

  /**
   * A keyed batch has the keys, the sequence number, the kind and the values, also in thin mode.
   */
  public void write(Batch batch, int from, int to) throws IOException {
    int keyCount = shared.shape().keyType().getFieldCount();
    Batch stored =
        shared.shape().thin()
            ? new Batch(batch.columns().subList(keyCount, batch.columns().size()))
            : batch;
    for (int start = from; start < to; ) {
      DataFiles.Open target = file != null ? file : shared.files().open(paths);
      file = target;
      int rows = to - start < 2 * SIZE_CHECK_ROWS ? to - start : SIZE_CHECK_ROWS;
      int end = start + (int) Math.min(rows, shared.targetRows() - target.rows());
      target.write(stored, start, end);
      KeyProjection keys = shared.keys();
      if (keys != null) {
        KeyedSummary added = KeyedSummary.of(batch, start, end, keys, keyCount);
        summary = summary == null ? added : summary.followedBy(added);
      }
      if (target.rows() >= shared.targetRows() || target.size() >= shared.targetBytes()) {
        finishFile();
      }
      start = end;
    }
  }

  public void finishFile() throws IOException {
    if (file == null) {
      return;
    }
    FileShape.Written written = file.finish();
    finished.add(
        summary == null
            ? shared.shape().describeAppend(written, firstSequence + finishedRows)
            : shared.shape().describeKeyed(written, summary));
    finishedRows += written.rows();
    file = null;
    summary = null;
  }

  /** Finishes the slot, lets Paimon compact it, and gives the result to {@code messages}. */
  public void handOver(List<CommitMessage> messages) throws IOException {
    finishFile();
    messages.add(bucket.compact(finished));
    bucket.close();
  }
}
