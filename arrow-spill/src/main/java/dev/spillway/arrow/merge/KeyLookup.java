package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import java.io.Closeable;
import java.io.IOException;

/** Adds to a merge the records that its keys have in files which are not being merged. */
public interface KeyLookup extends Closeable {
  /**
   * Is called for each key in order, whose records are {@code rows[from]} up to {@code rows[to]}.
   * It may append further records of the key to the block, now or by {@link #flush}.
   *
   * @return false to drop the key's records
   */
  boolean find(Batch block, int[] rows, int from, int to) throws IOException;

  /** Appends what is still owed to the block. */
  void flush();
}
