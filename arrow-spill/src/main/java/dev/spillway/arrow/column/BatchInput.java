package dev.spillway.arrow.column;

import java.io.IOException;

/** Something that a caller fills with the table's columns, a batch at a time. */
public interface BatchInput {
  /** The least that a row counts for: it also takes room in the arrays that route and sort it. */
  int MIN_ROW_BYTES = 64;

  /** The batch to append to. It is the same object throughout. */
  Batch input();

  /** The size that the batch should stay under. */
  long batchBytes();

  /** Takes the rows of {@link #input}, and empties it. */
  void flush() throws IOException;

  /** The most that a caller should append between two calls of {@link #flushIfFull}. */
  default long sliceBytes() {
    return batchBytes() / 8;
  }

  /** The same limit, in rows. */
  default int sliceRows() {
    return (int) Math.max(1, sliceBytes() / MIN_ROW_BYTES);
  }

  /** Stops a slice short of the limit, so that no column doubles its buffer for a few last rows. */
  default void flushIfFull() throws IOException {
    Batch batch = input();
    long bytes = Math.max(batch.bytes(), (long) MIN_ROW_BYTES * batch.rows());
    if (bytes >= batchBytes() - sliceBytes()) {
      flush();
    }
  }
}
