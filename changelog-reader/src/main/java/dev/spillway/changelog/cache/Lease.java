package dev.spillway.changelog.cache;

import dev.spillway.changelog.CacheLimits;

/** One task's hold on one bucket's state. */
final class Lease {
  final BucketState state;
  final String owner;
  final CacheLimits limits;
  final ReadMetrics metrics;

  /** Set if the owner's query ended while this task ran. Guarded by the cache's lock. */
  boolean ownerEnded;

  Lease(BucketState state, String owner, CacheLimits limits, ReadMetrics metrics) {
    this.state = state;
    this.owner = owner;
    this.limits = limits;
    this.metrics = metrics;
  }
}
