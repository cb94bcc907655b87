package dev.spillway.spark.write.exec;

import dev.spillway.arrow.shuffle.ParcelPacker;
import dev.spillway.spark.vector.Ingest;
import dev.spillway.spark.write.TaskSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** The map side of the shuffle before a write: routed Arrow batches travel instead of rows. */
public final class BatchShuffle implements Iterator<BatchShuffle.Parcel> {
  private final Deque<Parcel> ready = new ArrayDeque<>();
  private final ParcelPacker packer;
  private final Ingest ingest;
  private final Feed feed;
  private boolean ended;

  /** Rows for one write task, in the form that {@link TaskWriter#writeShuffled} takes. */
  @SuppressWarnings("ArrayRecordComponent") // Parcels are never compared.
  public record Parcel(int task, byte[] payload) {}

  private interface Feed {
    /** Gives a little more input, or returns false at its end. */
    boolean next(Ingest ingest) throws IOException;
  }

  private BatchShuffle(TaskSpec spec, int numTasks, Feed feed) {
    ParcelPacker parcels =
        new ParcelPacker(
            spec.table(), numTasks, (task, payload) -> ready.add(new Parcel(task, payload)));
    TaskContext.get()
        .addTaskCompletionListener((TaskCompletionListener) context -> parcels.close());
    this.packer = parcels;
    this.ingest = new Ingest(spec.table().rowType(), parcels);
    this.feed = feed;
  }

  public static Iterator<Parcel> ofRows(TaskSpec spec, int numTasks, Iterator<InternalRow> rows) {
    return new BatchShuffle(
        spec,
        numTasks,
        ingest -> {
          if (!rows.hasNext()) {
            return false;
          }
          ingest.add(rows.next());
          return true;
        });
  }

  public static Iterator<Parcel> ofBatches(
      TaskSpec spec, int numTasks, Iterator<ColumnarBatch> batches) {
    return new BatchShuffle(spec, numTasks, new BatchFeed(batches));
  }

  @Override
  public boolean hasNext() {
    try {
      while (ready.isEmpty() && !ended) {
        if (!feed.next(ingest)) {
          ended = true;
          ingest.finish();
          packer.flush();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return !ready.isEmpty();
  }

  @Override
  public Parcel next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return ready.remove();
  }

  /** Feeds a slice at a time, so that a batch of large values is never all in parcels at once. */
  private static final class BatchFeed implements Feed {
    private final Iterator<ColumnarBatch> batches;
    private @Nullable ColumnarBatch batch;
    private int position;

    BatchFeed(Iterator<ColumnarBatch> batches) {
      this.batches = batches;
    }

    @Override
    public boolean next(Ingest ingest) throws IOException {
      if (batch != null && position < batch.numRows()) {
        position = ingest.add(batch, position);
        return true;
      }
      batch = batches.hasNext() ? batches.next() : null;
      position = 0;
      return batch != null;
    }
  }
}
