package dev.spillway.spark.vector;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchInput;
import java.io.IOException;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Fills a sink's Arrow batch from Spark's rows or column batches, and flushes it when it is full.
 */
public final class Ingest {
  private static final int FIRST_SLICE_ROWS = 16;
  private static final int MAX_SLICE_ROWS = 4096;

  private final BatchInput sink;
  private final Batch batch;
  private final ValueLoader[] values;
  private final VectorLoader[] vectors;
  private final RowStage stage;
  // Stopping short of the limit keeps a column from doubling its buffer for a few last rows.
  private final long fullBytes;
  private int sliceRows = FIRST_SLICE_ROWS;

  public Ingest(RowType type, BatchInput sink) {
    this.sink = sink;
    this.batch = sink.input();
    this.values = new ValueLoader[type.getFieldCount()];
    this.vectors = new VectorLoader[values.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = new ValueLoader(type.getTypeAt(i), batch.column(i));
      vectors[i] = new VectorLoader(type.getTypeAt(i), batch.column(i));
    }
    this.stage = new RowStage(values, sink.batchBytes() / 8);
    this.fullBytes = sink.batchBytes() * 7 / 8;
  }

  public void add(InternalRow row) throws IOException {
    if (row instanceof UnsafeRow unsafe) {
      if (stage.offer(unsafe)) {
        return;
      }
      stage.drain();
      if (!stage.offer(unsafe)) {
        addUnstaged(row);
      }
    } else {
      stage.drain();
      addUnstaged(row);
    }
    flushIfFull(batch.bytes());
  }

  /** Takes a slice of a batch, sized by the rows seen so far, and returns where it ends. */
  public int add(ColumnarBatch source, int from) throws IOException {
    stage.drain();
    int to = Math.min(source.numRows(), from + sliceRows);
    long before = batch.bytes();
    for (int i = 0; i < vectors.length; i++) {
      vectors[i].load(source.column(i), from, to);
    }
    long bytes = batch.bytes();
    long rowBytes = (bytes - before) / (to - from) + 1;
    sliceRows =
        (int)
            Math.max(
                1,
                Math.min(
                    Math.min(MAX_SLICE_ROWS, 4L * sliceRows), sink.batchBytes() / 8 / rowBytes));
    flushIfFull(bytes);
    return to;
  }

  /** Leaves all input in the sink's batch. */
  public void finish() {
    stage.drain();
  }

  private void addUnstaged(InternalRow row) {
    for (int i = 0; i < values.length; i++) {
      values[i].load(row, i);
    }
  }

  private void flushIfFull(long bytes) throws IOException {
    if (bytes >= fullBytes) {
      sink.flush();
    }
  }
}
