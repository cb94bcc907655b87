package dev.spillway.arrow.route;

import dev.spillway.arrow.column.FixedColumn;
import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * Finds the buckets of the hashes that the table already has, and addresses each other row to its
 * assigner. It keeps the index's parts that it has read, as long as they fit.
 */
final class IndexLookup {
  /** At about 8 bytes a hash, a task's part of the index takes a quarter of its write buffer. */
  private static final int BUFFER_BYTES_PER_HASH = 32;

  private final DynamicBuckets buckets;
  private final HashIndex index;
  private final long capacity;
  private final Map<Slot, HashBuckets> kept = new HashMap<>();
  private long keptHashes;
  private long keptBytes;

  IndexLookup(FileStoreTable table, DynamicBuckets buckets, HashIndex index) {
    this.buckets = buckets;
    this.index = index;
    this.capacity = capacity(table);
  }

  /** How many hashes a task may hold. */
  static long capacity(FileStoreTable table) {
    return Math.max(1, table.coreOptions().writeBufferSize() / BUFFER_BYTES_PER_HASH);
  }

  /**
   * Takes rows that wait for their share of the index.
   *
   * @param last whether no more rows will come, so that nothing is worth keeping
   */
  void apply(RoutedRows rows, boolean last) {
    Slots slots = rows.slots();
    FixedColumn hashes = rows.hashes();
    int[] slotOfRow = rows.slotOfRow();
    HashBuckets[] parts = new HashBuckets[slots.count()];
    HashBuckets inBatch = null;
    for (int row = 0; row < rows.size(); row++) {
      int slot = slotOfRow[row];
      if (slot == RoutedRows.IGNORED) {
        continue;
      }
      if (parts[slot] == null) {
        parts[slot] = keptPart(slots.get(slot), last);
      }
      if (parts[slot] == null) {
        inBatch = inBatch == null ? setOf(hashes) : inBatch;
        parts[slot] = partFor(slots.get(slot), inBatch);
      }
      int hash = hashes.intAt(row);
      int bucket = parts[slot].get(hash);
      slotOfRow[row] =
          slots.idOf(
              slots.partitionOf(slot),
              bucket == HashBuckets.ABSENT
                  ? Slot.waitingFor(buckets.assignerOfHash(hash))
                  : bucket);
    }
  }

  long retainedBytes() {
    return keptBytes;
  }

  void release() {
    kept.clear();
    keptHashes = 0;
    keptBytes = 0;
  }

  /** The whole of a slot's part of the index, if there is or should be a copy in memory. */
  private @Nullable HashBuckets keptPart(Slot slot, boolean last) {
    HashBuckets part = kept.get(slot);
    if (part != null) {
      return part;
    }
    long expected = index.size(slot.partition()) / buckets.shares();
    if (expected > 0 && (last || keptHashes + expected > capacity)) {
      return null;
    }
    int share = slot.awaited();
    part = index.load(slot.partition(), hash -> buckets.shareOf(hash) == share, expected);
    kept.put(slot, part);
    keptHashes += expected;
    keptBytes += part.retainedBytes();
    return part;
  }

  /** Reads the index past one batch, which takes memory for that batch alone. */
  private HashBuckets partFor(Slot slot, HashBuckets inBatch) {
    return index.load(slot.partition(), hash -> inBatch.get(hash) != HashBuckets.ABSENT, 0);
  }

  private static HashBuckets setOf(FixedColumn hashes) {
    // Sparse, since most look-ups in it miss.
    HashBuckets set = new HashBuckets(4L * hashes.size());
    for (int row = 0; row < hashes.size(); row++) {
      set.put(hashes.intAt(row), 0);
    }
    return set;
  }
}
