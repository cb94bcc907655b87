package dev.spillway.changelog.cache;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.IndexedRecords;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Records that hold something, such as memory or a pin, until they close.
 *
 * @param onFailure runs when a read fails
 */
record OwnedRecords(BatchSource records, Runnable onClose, Runnable onFailure)
    implements IndexedRecords {
  OwnedRecords(BatchSource records, Runnable onClose) {
    this(records, onClose, () -> {});
  }

  @Override
  public void skipTo(byte[] key) {
    if (records instanceof IndexedRecords indexed) {
      indexed.skipTo(key);
    }
  }

  @Override
  public @Nullable Batch next() throws IOException {
    try {
      return records.next();
    } catch (IOException e) {
      onFailure.run();
      throw e;
    }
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
