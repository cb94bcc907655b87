package dev.spillway.changelog.cache;

import dev.spillway.changelog.records.RecordCursor;
import java.io.IOException;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** A cursor over a cached file, which stays in the cache until the cursor closes. */
record PinnedCursor(RecordCursor records, LookupCache cache, CacheEntry entry)
    implements RecordCursor {

  @Override
  public @Nullable KeyValue next() throws IOException {
    try {
      return records.next();
    } catch (IOException e) {
      throw damaged(e);
    }
  }

  @Override
  public @Nullable KeyValue find(InternalRow key) throws IOException {
    try {
      return records.find(key);
    } catch (IOException e) {
      throw damaged(e);
    }
  }

  @Override
  public void close() throws IOException {
    try (records) {
      cache.unpin(entry);
    }
  }

  /** Keeps a retry of the task from meeting the same damaged copy. */
  private IOException damaged(IOException cause) {
    cache.drop(entry);
    return cause;
  }
}
