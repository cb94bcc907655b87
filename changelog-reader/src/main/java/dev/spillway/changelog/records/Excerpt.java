package dev.spillway.changelog.records;

import java.io.IOException;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** The records of one file whose keys are in some other files. It closes both. */
public record Excerpt(RecordCursor file, KeyMerge keys) implements RecordSource {
  @Override
  public @Nullable KeyValue next() throws IOException {
    for (InternalRow key = keys.next(); key != null; key = keys.next()) {
      KeyValue record = file.find(key);
      if (record != null) {
        return record;
      }
    }
    return null;
  }

  @Override
  public long position() {
    return file.position();
  }

  @Override
  public void close() throws IOException {
    try (file) {
      keys.close();
    }
  }
}
