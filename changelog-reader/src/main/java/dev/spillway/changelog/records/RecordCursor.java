package dev.spillway.changelog.records;

import java.io.IOException;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** Moves forward through a file's records, by {@link #next} or by {@link #find} but not both. */
public interface RecordCursor extends RecordSource {
  /** The record of this key, if any. Each key must be greater than the one before. */
  @Nullable KeyValue find(InternalRow key) throws IOException;
}
