package dev.spillway.changelog.records;

/** What one task did to find old rows. */
public final class ReadMetrics {
  public long hits;
  public long misses;
  public long evictions;
  long historicalBytes;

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
