package dev.spillway.arrow.column;

import java.io.IOException;

/** Something that a caller fills with the table's columns, a batch at a time. */
public interface BatchInput {
  /** The batch to append to. It is the same object for the sink's whole life. */
  Batch input();

  /** The size at which the caller should {@link #flush}. */
  long batchBytes();

  /** Takes the rows of {@link #input}, and empties it. */
  void flush() throws IOException;
}
