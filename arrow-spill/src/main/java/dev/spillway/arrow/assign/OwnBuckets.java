package dev.spillway.arrow.assign;

import dev.spillway.arrow.route.KeyBuckets;
import dev.spillway.arrow.route.Slots;
import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.table.FileStoreTable;

/** Fills, one after another, the buckets whose number modulo the tasks is this task's own. */
final class OwnBuckets {
  private final KeyBuckets stored;
  private final Slots slots;
  private final int task;
  private final int tasks;
  private final long targetSize;
  private final Map<Integer, Filling> byPartition = new HashMap<>();

  private static final class Filling {
    int bucket;
    int slot;
    long room;
  }

  OwnBuckets(FileStoreTable table, KeyBuckets stored, Slots slots, int task, int tasks) {
    this.stored = stored;
    this.slots = slots;
    this.task = task;
    this.tasks = tasks;
    this.targetSize = Math.max(1, table.coreOptions().dynamicBucketTargetRowNum());
  }

  /** The slot of a key that is new to this partition. */
  int take(int partitionId) {
    Filling filling = byPartition.get(partitionId);
    if (filling == null) {
      filling = new Filling();
      filling.bucket = task - tasks;
      byPartition.put(partitionId, filling);
    }
    while (filling.room <= 0) {
      filling.bucket += tasks;
      filling.slot = slots.idOf(partitionId, filling.bucket);
      filling.room = targetSize - stored.recordsIn(slots.get(filling.slot));
    }
    filling.room--;
    return filling.slot;
  }
}
