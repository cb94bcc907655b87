package dev.spillway.spark.commit;

import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/**
 * A partition's files must agree on its count of buckets, or a key can be in two. Paimon's writer
 * compares the counts only in a bucket that already has files.
 */
final class BucketCounts {
  private BucketCounts() {}

  static void check(FileStoreTable table, SnapshotChanges changes) {
    boolean counted =
        table.bucketMode() == BucketMode.HASH_FIXED
            || table.bucketMode() == BucketMode.POSTPONE_MODE;
    Snapshot previous = changes.previous();
    if (!counted
        || previous == null
        || changes.is(CommitKind.COMPACT)
        || changes.replacesPartitions()) {
      return;
    }
    Map<BinaryRow, Integer> unchecked = new HashMap<>();
    changes.added().stream()
        .filter(file -> file.bucket() >= 0)
        .forEach(file -> unchecked.put(file.partition(), file.totalBuckets()));
    if (unchecked.isEmpty()) {
      return;
    }
    Iterator<ManifestEntry> stored =
        table
            .store()
            .newScan()
            .withSnapshot(previous)
            .withPartitionFilter(List.copyOf(unchecked.keySet()))
            .onlyReadRealBuckets()
            .dropStats()
            .readFileIterator();
    while (!unchecked.isEmpty() && stored.hasNext()) {
      ManifestEntry file = stored.next();
      Integer count = unchecked.remove(file.partition());
      if (count != null && count != file.totalBuckets()) {
        throw CommitErrors.otherBucketCount(table, file.partition(), file.totalBuckets(), count);
      }
    }
  }
}
