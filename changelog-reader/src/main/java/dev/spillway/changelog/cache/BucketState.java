package dev.spillway.changelog.cache;

import dev.spillway.changelog.split.BucketId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.types.RowType;

/** The cached files of one bucket. Every field is guarded by the cache's lock. */
final class BucketState {
  /** Records are cached as one schema reads them, so the row type is part of the name. */
  record Id(String location, RowType rowType, boolean snapshotOrdering, BucketId bucket) {}

  final Id id;
  final Map<CacheEntry.Key, CacheEntry> entries = new HashMap<>();

  /** The tasks that are using the state, which keep it from eviction. */
  final Set<Lease> leases = new HashSet<>();

  /** The {@link System#nanoTime} at which the state expires, unless it is in use. */
  long deadline;

  BucketState(Id id) {
    this.id = id;
  }
}
