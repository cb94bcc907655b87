package dev.spillway.changelog.diff;

import java.io.Closeable;
import java.io.IOException;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** The rows that differ between two sides. Both rows of a change are valid until the next. */
interface Diff extends Closeable {
  /** Moves to the next change, if there is one. */
  boolean next() throws IOException;

  /** The row that goes, or null for an insert. */
  @Nullable InternalRow before();

  /** The row that comes, or null for a delete. */
  @Nullable InternalRow after();
}
