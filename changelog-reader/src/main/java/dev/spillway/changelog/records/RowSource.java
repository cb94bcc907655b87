package dev.spillway.changelog.records;

import java.io.Closeable;
import java.io.IOException;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** Rows in no particular order. A returned row is valid until the next call. */
public interface RowSource extends Closeable {
  /** The next row, or null at the end. */
  @Nullable InternalRow next() throws IOException;
}
