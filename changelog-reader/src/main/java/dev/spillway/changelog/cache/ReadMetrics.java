package dev.spillway.changelog.cache;

import java.util.concurrent.atomic.LongAdder;
import org.apache.paimon.fs.FileIO;

/** What one task read, and what it did to find old rows. */
public final class ReadMetrics {
  long hits;
  long misses;
  long evictions;
  long historicalBytes;
  private final LongAdder inputBytes = new LongAdder();

  /** The same storage, whose reads count as {@link #inputBytes}. */
  public FileIO counting(FileIO files) {
    return new CountingFileIO(files, inputBytes);
  }

  /** The bytes that were read from data files and deletion vectors. */
  public long inputBytes() {
    return inputBytes.sum();
  }

  /** Historical files that were served from the cache, counted once per commit. */
  public long hits() {
    return hits;
  }

  /** Historical files that had to be read from the table. */
  public long misses() {
    return misses;
  }

  /** Cached files that were dropped to stay within a bound. */
  public long evictions() {
    return evictions;
  }

  /** The stored size of the historical rows that were decoded. */
  public long historicalBytes() {
    return historicalBytes;
  }
}
