package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import java.io.IOException;

/** Looks, in files that are not being merged, for each key that has only level-0 records. */
public interface KeyLookup {
  /**
   * Is called in key order. It may append one older record of the key to the block, to be merged
   * with the others.
   *
   * @return false to drop the key's records
   */
  boolean find(Batch block, int row) throws IOException;
}
