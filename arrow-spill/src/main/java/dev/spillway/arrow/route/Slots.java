package dev.spillway.arrow.route;

import dev.spillway.arrow.bytes.LongDictionary;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.BinaryRow;

/** Numbers the partitions and the slots that a task meets, in the order in which it meets them. */
public final class Slots {
  /** About what the objects and map entries of one slot or partition take. */
  private static final int ENTRY_BYTES = 128;

  private final BucketSource buckets;
  private final Map<BinaryRow, Integer> partitionIds = new HashMap<>();
  private final List<BinaryRow> partitions = new ArrayList<>();
  private final LongDictionary ids = new LongDictionary();
  private final List<Slot> slots = new ArrayList<>();
  private int[] bucketCounts = new int[16];

  Slots(BucketSource buckets) {
    this.buckets = buckets;
  }

  public int count() {
    return slots.size();
  }

  public Slot get(int id) {
    return slots.get(id);
  }

  /** The row must never change afterwards. */
  public int partitionId(BinaryRow partition) {
    int id = partitionIds.computeIfAbsent(partition, added -> partitions.size());
    if (id == partitions.size()) {
      partitions.add(partition);
      if (id == bucketCounts.length) {
        bucketCounts = Arrays.copyOf(bucketCounts, 2 * id);
      }
      bucketCounts[id] = buckets.countIn(partition);
    }
    return id;
  }

  public int idOf(int partitionId, int bucket) {
    int id = ids.idOf((long) partitionId << Integer.SIZE | Integer.toUnsignedLong(bucket));
    if (id == slots.size()) {
      slots.add(new Slot(partitions.get(partitionId), bucket, bucketCounts[partitionId]));
    }
    return id;
  }

  public int partitionOf(int id) {
    return (int) (ids.values()[id] >>> Integer.SIZE);
  }

  int bucketCount(int partitionId) {
    return bucketCounts[partitionId];
  }

  long retainedBytes() {
    return (long) ENTRY_BYTES * (slots.size() + partitions.size());
  }
}
