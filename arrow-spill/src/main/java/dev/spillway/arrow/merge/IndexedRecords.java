package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.BatchSource;

/** A file's records, of which those before a key need not be read. */
public interface IndexedRecords extends BatchSource {
  /** Lets the next batch start as late as it can, without passing the key's record. */
  void skipTo(byte[] key);
}
