package dev.spillway.changelog.records;

import java.io.Closeable;
import java.io.IOException;
import org.apache.paimon.KeyValue;
import org.jspecify.annotations.Nullable;

/** Records in key order. A returned record is valid until the next call. */
public interface RecordSource extends Closeable {
  /** The next record, or null at the end. */
  @Nullable KeyValue next() throws IOException;

  /** The last record's place in its data file. */
  long position();
}
