package dev.spillway.arrow.route;

import dev.spillway.arrow.column.FixedColumn;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.jspecify.annotations.Nullable;

/**
 * Gives buckets to the hashes that the index lacks, in the task that writes those buckets, and then
 * writes their index files.
 */
public final class NewKeys {
  private final FileStoreTable table;
  private final DynamicBuckets buckets;
  private final HashIndex index;
  private final long targetSize;
  private final int bucketLimit;
  private final long capacity;
  private final Map<Slot, CommitMessage> written = new LinkedHashMap<>();
  private final Map<BinaryRow, Partition> partitions = new LinkedHashMap<>();
  // By slot, and null for those that are real buckets.
  private final List<@Nullable Pool> pools = new ArrayList<>();

  NewKeys(FileStoreTable table, DynamicBuckets buckets, HashIndex index) {
    this.table = table;
    this.buckets = buckets;
    this.index = index;
    this.targetSize = table.coreOptions().dynamicBucketTargetRowNum();
    this.capacity = IndexLookup.capacity(table);
    this.bucketLimit = DynamicBuckets.bucketLimit(table.coreOptions());
  }

  /** Whether it remembers as many hashes as a task may hold. */
  public boolean isFull() {
    return partitions.values().stream().mapToLong(it -> it.added.size()).sum() >= capacity;
  }

  /**
   * Moves the rows that wait for an assigner to their buckets.
   *
   * @param onlyKnown whether a hash that it has not met goes on waiting
   */
  public void assign(RoutedRows rows, boolean onlyKnown) {
    Slots slots = rows.slots();
    int[] slotOfRow = rows.slotOfRow();
    FixedColumn hashes = rows.hashes();
    // All assigners first, so that a pool knows of their buckets before it opens another.
    for (int row = 0; row < rows.size(); row++) {
      meet(slots, slotOfRow[row]);
    }
    for (int row = 0; row < rows.size(); row++) {
      int slot = slotOfRow[row];
      Pool pool = slot == RoutedRows.IGNORED ? null : pools.get(slot);
      if (pool != null
          && !(onlyKnown && pool.partition.added.get(hashes.intAt(row)) == HashBuckets.ABSENT)) {
        slotOfRow[row] = slots.idOf(slots.partitionOf(slot), pool.bucketOf(hashes.intAt(row)));
      }
    }
  }

  /** Adds the hashes that it remembers to their buckets' index files, and forgets them. */
  public void writeIndexes() throws IOException {
    for (Partition partition : partitions.values()) {
      int[][] byBucket = partition.addedByBucket();
      partition.added = new HashBuckets(0);
      for (int bucket = 0; bucket < byBucket.length; bucket++) {
        if (byBucket[bucket].length > 0) {
          extendIndex(new Slot(partition.key, bucket, -1), byBucket[bucket]);
        }
      }
    }
  }

  /** One for each index file that it has written. */
  public Collection<CommitMessage> messages() {
    return written.values();
  }

  public long retainedBytes() {
    return partitions.values().stream().mapToLong(it -> it.added.retainedBytes()).sum();
  }

  private void extendIndex(Slot slot, int[] hashes) throws IOException {
    var own = (CommitMessageImpl) written.get(slot);
    IndexFileMeta old =
        own == null
            ? index.files(slot.partition()).get(slot.bucket())
            : own.newFilesIncrement().newIndexFiles().get(0);
    IndexFileMeta file = index.extend(slot.partition(), slot.bucket(), old, hashes);
    written.put(
        slot,
        new CommitMessageImpl(
            slot.partition(),
            slot.bucket(),
            slot.totalBuckets(),
            DataIncrement.indexIncrement(List.of(file)),
            CompactIncrement.emptyIncrement()));
    if (own != null) {
      index.delete(slot.partition(), slot.bucket(), Objects.requireNonNull(old));
    }
  }

  private void meet(Slots slots, int id) {
    while (pools.size() <= id) {
      pools.add(null);
    }
    if (id != RoutedRows.IGNORED && slots.get(id).isWaiting() && pools.get(id) == null) {
      Slot slot = slots.get(id);
      pools.set(
          id, partitions.computeIfAbsent(slot.partition(), Partition::new).poolOf(slot.awaited()));
    }
  }

  private final class Partition {
    final BinaryRow key;
    HashBuckets added = new HashBuckets(0);
    final BitSet taken = new BitSet();
    final Pool shared = new Pool(this);

    Partition(BinaryRow key) {
      this.key = key;
      index.files(key).keySet().forEach(taken::set);
    }

    Pool poolOf(int assigner) {
      Pool pool = buckets.pooled() ? shared : new Pool(this);
      pool.join(assigner);
      return pool;
    }

    int[][] addedByBucket() {
      int[] counts = new int[taken.length()];
      added.forEach((hash, bucket) -> counts[bucket]++);
      int[][] hashes = Arrays.stream(counts).mapToObj(int[]::new).toArray(int[][]::new);
      added.forEach((hash, bucket) -> hashes[bucket][--counts[bucket]] = hash);
      return hashes;
    }
  }

  /** Some of a partition's assigners, which fill their buckets one after another. */
  private final class Pool {
    private final Partition partition;
    private final BitSet assigners = new BitSet();
    private final List<Integer> own = new ArrayList<>();
    private int visited;
    private int current;
    private long room;
    private boolean atLimit;

    Pool(Partition partition) {
      this.partition = partition;
    }

    void join(int assigner) {
      assigners.set(assigner);
      for (int bucket = assigner;
          bucket < partition.taken.length();
          bucket += buckets.assigners()) {
        if (partition.taken.get(bucket)) {
          own.add(bucket);
        }
      }
      atLimit = false;
    }

    int bucketOf(int hash) {
      int bucket = partition.added.get(hash);
      if (bucket == HashBuckets.ABSENT) {
        if (room > 0 || findRoom()) {
          room--;
          bucket = current;
        } else {
          // The remainder by the assigners is the same for many hashes here.
          bucket = own.get(Math.floorMod(hash / buckets.assigners(), own.size()));
        }
        partition.added.put(hash, bucket);
      }
      return bucket;
    }

    /** Moves on to an old bucket that is not full, or else to the lowest free number. */
    private boolean findRoom() {
      while (visited < own.size()) {
        current = own.get(visited++);
        room = targetSize - index.size(partition.key, current);
        if (room > 0) {
          return true;
        }
      }
      for (int bucket = 0; bucket < bucketLimit && !atLimit; bucket++) {
        if (!partition.taken.get(bucket) && assigners.get(buckets.assignerOfBucket(bucket))) {
          partition.taken.set(bucket);
          own.add(bucket);
          visited++;
          current = bucket;
          room = Math.max(1, targetSize);
          return true;
        }
      }
      if (!atLimit && table.coreOptions().dynamicBucketMaxBuckets() == -1) {
        throw RouteErrors.tooManyBuckets(table.fullName(), bucketLimit, targetSize);
      }
      atLimit = true;
      return false;
    }
  }
}
