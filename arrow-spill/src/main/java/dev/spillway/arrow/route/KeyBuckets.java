package dev.spillway.arrow.route;

import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.table.FileStoreTable;

/**
 * Buckets for keys that can move between partitions. A row first waits for its <em>share</em>: the
 * task that also gets the stored keys of that hash, and that gives it its slot.
 *
 * @param records how many each bucket holds, which says whether it has room for new keys
 * @param replacesAll whether the write overwrites the whole table, so that no key is stored
 */
public record KeyBuckets(Map<Slot, Long> records, boolean replacesAll, int shares)
    implements BucketSource {
  static KeyBuckets of(FileStoreTable table, boolean overwrite, int shares) {
    Map<Slot, Long> records = new HashMap<>();
    Snapshot latest = overwrite ? null : table.snapshotManager().latestSnapshot();
    if (latest != null) {
      for (BucketEntry bucket : table.store().newScan().withSnapshot(latest).readBucketEntries()) {
        records.put(new Slot(bucket.partition(), bucket.bucket(), -1), bucket.recordCount());
      }
    }
    return new KeyBuckets(records, overwrite, shares);
  }

  public int shareOf(int hash) {
    return Math.floorMod(hash, shares);
  }

  public long recordsIn(Slot slot) {
    return records.getOrDefault(slot, 0L);
  }
}
