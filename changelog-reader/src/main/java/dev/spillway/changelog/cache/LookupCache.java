package dev.spillway.changelog.cache;

import dev.spillway.changelog.CacheLimits;
import dev.spillway.changelog.index.IndexedFile;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.paimon.io.DataFileMeta;
import org.jspecify.annotations.Nullable;

/**
 * The lookup state of one JVM. It caches immutable data files, never merged rows, so no compaction,
 * retry or task placement can make it stale. Each task applies its own limits to the whole cache.
 */
public final class LookupCache {
  private static final long SMALL_FILE_ROWS = 64 << 10;
  private static final long SMALL_FILE_BYTES = 4 << 20;
  private static final LookupCache SHARED = new LookupCache();
  private static final Duration LONGEST_IDLE = Duration.ofDays(365);

  /** Buckets are read in turn, so without a pause a cache that is too small would never hit. */
  private static final int COOLDOWN = 4;

  /** What the cache holds. */
  public record Usage(int states, int files, long memoryBytes, long diskBytes) {}

  // All three are ordered from the least recently used.
  private final Map<BucketState.Id, BucketState> states = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<CacheEntry> inMemory = new LinkedHashSet<>();
  private final Set<CacheEntry> onDisk = new LinkedHashSet<>();
  private long memoryBytes;
  private long diskBytes;
  private OptionalLong nextSweep = OptionalLong.empty();

  private final long smallFileRows;

  public LookupCache() {
    this(SMALL_FILE_ROWS);
  }

  /** A file of at most {@code smallFileRows} is copied as soon as it may be needed again. */
  public LookupCache(long smallFileRows) {
    this.smallFileRows = smallFileRows;
  }

  /** The cache that all tasks of this JVM share. */
  public static LookupCache shared() {
    return SHARED;
  }

  public synchronized Usage usage() {
    return new Usage(states.size(), inMemory.size() + onDisk.size(), memoryBytes, diskBytes);
  }

  /** Frees whatever only this query was keeping. */
  public synchronized void release(String owner) {
    for (BucketState state : List.copyOf(states.values())) {
      state.leases.forEach(lease -> lease.ownerEnded |= lease.owner.equals(owner));
      disown(state, owner, fileName -> false);
    }
  }

  boolean isSmall(DataFileMeta file) {
    return file.rowCount() <= smallFileRows && file.fileSize() <= SMALL_FILE_BYTES;
  }

  synchronized Lease lease(
      BucketState.Id id, String owner, CacheLimits limits, ReadMetrics metrics) {
    BucketState state = states.computeIfAbsent(id, BucketState::new);
    Lease lease = new Lease(state, owner, limits, metrics);
    state.leases.add(lease);
    enforceLimits(lease);
    return lease;
  }

  /** Ends a lease, and refreshes the state against the files that its query still needs. */
  synchronized void close(Lease lease, Predicate<String> stillNeeded) {
    BucketState state = lease.state;
    state.leases.remove(lease);
    Duration idle = lease.limits.idle();
    state.deadline =
        System.nanoTime() + (idle.compareTo(LONGEST_IDLE) < 0 ? idle : LONGEST_IDLE).toNanos();
    disown(state, lease.owner, lease.ownerEnded ? fileName -> false : stillNeeded);
    enforceLimits(lease);
    if (!state.entries.isEmpty()) {
      sweepAt(state.deadline);
    }
  }

  /** Whether a copy of this file is ready. */
  synchronized boolean holds(Lease lease, CacheEntry.Key key) {
    CacheEntry entry = lease.state.entries.get(key);
    return entry != null && entry.file != null;
  }

  /** The entry of this file, which is not evicted before {@link #unpin}. */
  synchronized CacheEntry pin(Lease lease, CacheEntry.Key key) {
    CacheEntry entry =
        lease.state.entries.computeIfAbsent(key, unused -> new CacheEntry(key, lease.state));
    entry.owners.add(lease.owner);
    entry.pins++;
    Set<CacheEntry> recency = recencyOf(entry);
    if (recency.remove(entry)) {
      recency.add(entry);
    }
    return entry;
  }

  synchronized void unpin(CacheEntry entry) {
    if (--entry.pins == 0 && entry.dropped) {
      free(entry);
    }
  }

  synchronized @Nullable IndexedFile indexOf(CacheEntry entry) {
    return entry.file;
  }

  /** Adds to the rows that scans of this file have cost, and returns the cost before that. */
  synchronized long chargeScan(CacheEntry entry, long rows) {
    entry.scannedRows += rows;
    return entry.scannedRows - rows;
  }

  /** Claims the right to index a file. A task that is refused scans, and does not wait. */
  synchronized boolean startBuild(Lease lease, CacheEntry entry) {
    if (entry.building || entry.file != null || lease.limits.equals(entry.tooLargeFor)) {
      return false;
    }
    if (entry.cooldown > 0) {
      entry.cooldown--;
      return false;
    }
    entry.building = true;
    return true;
  }

  /** Sets the bytes that a file under construction holds, evicting others to make room. */
  synchronized boolean resize(Lease lease, CacheEntry entry, long memory, long disk) {
    if (memory > lease.limits.memoryBytes() || disk > lease.limits.diskBytes()) {
      entry.tooLargeFor = lease.limits;
      return false;
    }
    if (!makeRoom(lease, memory - entry.memoryBytes, disk - entry.diskBytes)) {
      return false;
    }
    account(entry, memory, disk);
    return true;
  }

  /** Ends a build, with null if it was given up. */
  synchronized void finishBuild(CacheEntry entry, @Nullable IndexedFile file) {
    entry.building = false;
    entry.file = file;
    if (file == null) {
      account(entry, 0, 0);
    } else {
      entry.tooLargeFor = null;
      recencyOf(entry).add(entry);
    }
  }

  /** Removes an entry, so that the next task starts afresh with its file. */
  synchronized void drop(CacheEntry entry) {
    entry.dropped = true;
    entry.state.entries.remove(entry.key, entry);
    if (entry.pins == 0) {
      free(entry);
    }
  }

  private void disown(BucketState state, String owner, Predicate<String> stillNeeded) {
    for (CacheEntry entry : List.copyOf(state.entries.values())) {
      if (!stillNeeded.test(entry.key.fileName())
          && entry.owners.remove(owner)
          && entry.owners.isEmpty()) {
        drop(entry);
      }
    }
    if (state.entries.isEmpty() && state.leases.isEmpty()) {
      states.remove(state.id, state);
    }
  }

  private void enforceLimits(Lease lease) {
    long excess = states.size() - lease.limits.states();
    if (excess > 0) {
      List<BucketState> eldest =
          states.values().stream().filter(state -> state.leases.isEmpty()).limit(excess).toList();
      for (BucketState state : eldest) {
        lease.metrics.evictions +=
            state.entries.values().stream().filter(entry -> entry.file != null).count();
        drop(state);
      }
    }
    makeRoom(lease, 0, 0);
  }

  private boolean makeRoom(Lease lease, long memory, long disk) {
    while (diskBytes + disk > lease.limits.diskBytes()) {
      if (!evictEldest(onDisk, lease)) {
        return false;
      }
    }
    while (memoryBytes + memory > lease.limits.memoryBytes()) {
      // A file on disk saves more work for the memory that its index takes, so it goes last.
      if (!evictEldest(inMemory, lease) && !evictEldest(onDisk, lease)) {
        return false;
      }
    }
    return true;
  }

  private boolean evictEldest(Set<CacheEntry> recency, Lease lease) {
    for (CacheEntry entry : recency) {
      if (entry.pins == 0) {
        free(entry);
        entry.cooldown = COOLDOWN;
        lease.metrics.evictions++;
        return true;
      }
    }
    return false;
  }

  private void drop(BucketState state) {
    List.copyOf(state.entries.values()).forEach(this::drop);
    states.remove(state.id, state);
  }

  private void free(CacheEntry entry) {
    recencyOf(entry).remove(entry);
    if (entry.file != null) {
      entry.file.blocks().delete();
      entry.file = null;
    }
    entry.scannedRows = 0;
    account(entry, 0, 0);
  }

  private void account(CacheEntry entry, long memory, long disk) {
    memoryBytes += memory - entry.memoryBytes;
    diskBytes += disk - entry.diskBytes;
    entry.memoryBytes = memory;
    entry.diskBytes = disk;
  }

  private Set<CacheEntry> recencyOf(CacheEntry entry) {
    return entry.diskBytes > 0 ? onDisk : inMemory;
  }

  /** Remote executors never hear that a query has ended, so their state expires by itself. */
  private void sweepAt(long deadline) {
    if (nextSweep.isEmpty() || deadline - nextSweep.getAsLong() < 0) {
      nextSweep = OptionalLong.of(deadline);
      CompletableFuture.delayedExecutor(
              deadline - System.nanoTime(), TimeUnit.NANOSECONDS, Runnable::run)
          .execute(() -> sweep(deadline));
    }
  }

  private synchronized void sweep(long scheduledFor) {
    if (!nextSweep.equals(OptionalLong.of(scheduledFor))) {
      return;
    }
    nextSweep = OptionalLong.empty();
    long now = System.nanoTime();
    long soonest = Long.MAX_VALUE;
    for (BucketState state : List.copyOf(states.values())) {
      if (state.leases.isEmpty()) {
        long remaining = state.deadline - now;
        if (remaining <= 0) {
          drop(state);
        } else {
          soonest = Math.min(soonest, remaining);
        }
      }
    }
    if (soonest != Long.MAX_VALUE) {
      sweepAt(now + soonest);
    }
  }
}
