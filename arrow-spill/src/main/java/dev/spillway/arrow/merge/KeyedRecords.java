package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.BatchSource;

/** One record for each key of some sorted runs, in key order and in a data file's columns. */
public interface KeyedRecords extends BatchSource {
  /** The heap that the merge holds. */
  long retainedBytes();
}
