package dev.spillway.arrow.buffer;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.record.RunFormat;
import dev.spillway.arrow.sort.RowSorter;
import java.io.IOException;
import org.apache.arrow.memory.BufferAllocator;

/**
 * Gives a batch's rows to a sink in order, a chunk at a time. Rows already in order are not copied.
 */
public final class SortedOutput implements AutoCloseable {
  private static final int MIN_APPEND_ROWS = 1000;

  private final RunFormat layout;
  private final BufferLimits limits;
  private final RowSorter sorter = new RowSorter();
  private final Batch gathered;

  public SortedOutput(RunFormat layout, BufferLimits limits, BufferAllocator allocator) {
    this.layout = layout;
    this.limits = limits;
    this.gathered = layout.newBatch(allocator);
  }

  /** The first {@code count} of {@code rows} are the rows to give, in arrival order. */
  public void emit(Batch batch, int[] rows, int count, BatchConsumer sink) throws IOException {
    boolean inPlace = !sorter.sort(layout, batch, rows, count) && count == batch.rows();
    if (inPlace) {
      emitInChunks(batch, sink);
      return;
    }
    // Each gather reads the whole batch from memory again, so few large ones are the fastest. A
    // sorted write needs that room for the blocks of its merge.
    int step = batch.rowsIn(layout.sorted() ? limits.chunkBytes() : limits.batchBytes() / 2);
    for (int from = 0; from < count; from += step) {
      gathered.gather(batch, rows, from, Math.min(count, from + step));
      emitInChunks(gathered, sink);
      gathered.reset(limits.keptBytes());
    }
  }

  /** The heap that the sort's arrays hold. */
  public long retainedBytes() {
    return sorter.retainedBytes();
  }

  /** Frees all memory, between two calls of {@link #emit}. */
  public void release() {
    sorter.release();
    gathered.close();
  }

  private void emitInChunks(Batch ordered, BatchConsumer sink) throws IOException {
    for (int from = 0; from < ordered.rows(); ) {
      // With some slack, so that a gather of about one chunk stays whole.
      int to = ordered.endWithin(from, ordered.rows(), limits.chunkBytes() * 5 / 4);
      if (!layout.sorted()) {
        // Nothing copies these, and a wide table's encoders leave the cache between two ranges.
        to = Math.max(to, Math.min(ordered.rows(), from + MIN_APPEND_ROWS));
      }
      sink.accept(ordered, from, to);
      from = to;
    }
  }

  @Override
  public void close() {
    gathered.close();
  }
}
