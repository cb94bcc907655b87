package dev.spillway.changelog.cache;

import dev.spillway.changelog.records.RecordCursor;
import java.io.IOException;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * A cursor that holds something, such as memory or a pin, until it closes.
 *
 * @param onFailure runs when a read fails
 */
record OwnedCursor(RecordCursor records, Runnable onClose, Runnable onFailure)
    implements RecordCursor {

  OwnedCursor(RecordCursor records, Runnable onClose) {
    this(records, onClose, () -> {});
  }

  @Override
  public @Nullable KeyValue next() throws IOException {
    try {
      return records.next();
    } catch (IOException e) {
      onFailure.run();
      throw e;
    }
  }

  @Override
  public @Nullable KeyValue find(InternalRow key) throws IOException {
    try {
      return records.find(key);
    } catch (IOException e) {
      onFailure.run();
      throw e;
    }
  }

  @Override
  public long position() {
    return records.position();
  }

  @Override
  public void close() throws IOException {
    try {
      records.close();
    } finally {
      onClose.run();
    }
  }
}
