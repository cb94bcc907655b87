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

  private final BatchInput sink;
  private final Batch batch;
  private final ValueLoader[] values;
  private final VectorLoader[] vectors;
  private final RowStage stage;
  private final SliceScratch slice = new SliceScratch();
  private int sliceRows = FIRST_SLICE_ROWS;

  public Ingest(RowType type, BatchInput sink) {
    this.sink = sink;
    this.batch = sink.input();
    this.values = new ValueLoader[type.getFieldCount()];
    this.vectors = new VectorLoader[values.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = new ValueLoader(type.getTypeAt(i), batch.column(i));
      vectors[i] = new VectorLoader(type.getTypeAt(i), batch.column(i), slice);
    }
    this.stage = new RowStage(values, slice, sink.sliceBytes(), sink.sliceRows());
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
    sink.flushIfFull();
  }

  /**
   * Takes a slice of a batch, and returns where it ends. The first slice of each batch starts at 0.
   * The rows seen so far suggest its length. A dictionary or a constant can stand for far more
   * bytes than those, so a slice that outgrows its room is taken back and cut shorter.
   */
  public int add(ColumnarBatch source, int from) throws IOException {
    stage.drain();
    if (from == 0) {
      slice.nextBatch();
    }
    int first = batch.rows();
    int rows = Math.min(source.numRows() - from, sliceRows);
    while (!load(source, from, rows)) {
      for (int i = 0; i < vectors.length; i++) {
        batch.column(i).truncate(first);
      }
      rows = Math.max(1, rows / 4);
      sliceRows = rows;
    }
    long fitting = sink.sliceBytes() * 7 / 8 / (slice.bytes() / rows + 1);
    long most = Math.min(Math.min(SliceScratch.ROWS, sink.sliceRows()), 4L * sliceRows);
    sliceRows = (int) Math.max(1, Math.min(fitting, most));
    sink.flushIfFull();
    return from + rows;
  }

  public void addAll(ColumnarBatch source) throws IOException {
    for (int from = 0; from < source.numRows(); ) {
      from = add(source, from);
    }
  }

  /** Leaves all input in the sink's batch. */
  public void finish() {
    stage.drain();
  }

  private boolean load(ColumnarBatch source, int from, int rows) {
    slice.start(rows == 1 ? Long.MAX_VALUE : sink.sliceBytes());
    for (int i = 0; i < vectors.length && slice.fits(); i++) {
      vectors[i].load(source.column(i), from, from + rows);
    }
    return slice.fits();
  }

  private void addUnstaged(InternalRow row) {
    for (int i = 0; i < values.length; i++) {
      values[i].load(row, i);
    }
  }
}
