package dev.spillway.spark.commit;

import static org.apache.paimon.index.HashIndexFile.HASH_INDEX;

import dev.spillway.arrow.merge.SequenceTies;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.mergetree.SortedRun;
import org.apache.paimon.mergetree.compact.IntervalPartition;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.IntIterator;

/**
 * Under {@code dynamic-bucket.initial-buckets}, two tasks of stock's first insert can fill one
 * bucket, and the hash index keeps only one's keys. The others then look new, and get a second
 * bucket.
 */
final class IndexGaps {
  private IndexGaps() {}

  /** Refuses new keys in a partition whose index is found to lack stored ones. */
  static void check(FileStoreTable table, SnapshotChanges changes) throws IOException {
    Snapshot previous = changes.previous();
    if (table.bucketMode() != BucketMode.HASH_DYNAMIC
        || table.coreOptions().dynamicBucketInitialBuckets() == null
        || previous == null
        || changes.is(CommitKind.COMPACT)
        || changes.replacesPartitions()) {
      return;
    }
    Set<BinaryRow> partitions =
        changes.reindexed(HASH_INDEX).stream().map(Bucket::partition).collect(Collectors.toSet());
    if (partitions.isEmpty()) {
      return;
    }
    var store = (KeyValueFileStore) table.store();
    Map<Bucket, List<ManifestEntry>> stored =
        store
            .newScan()
            .withSnapshot(previous)
            .withPartitionFilter(List.copyOf(partitions))
            .dropStats()
            .plan()
            .files()
            .stream()
            .collect(Collectors.groupingBy(Bucket::of));
    for (IndexManifestEntry index :
        store.newIndexFileHandler().scanEntries(previous, HASH_INDEX, partitions)) {
      List<ManifestEntry> files = stored.getOrDefault(Bucket.of(index), List.of());
      if (mayLackKeys(store, index, files) && lacksKeys(store, index, files)) {
        throw CommitErrors.indexLacksKeys(table);
      }
    }
  }

  /** Judges by metadata: two writers have overlapped, or there are more keys than hashes. */
  private static boolean mayLackKeys(
      KeyValueFileStore store, IndexManifestEntry index, List<ManifestEntry> entries) {
    List<DataFileMeta> files = entries.stream().map(ManifestEntry::file).toList();
    Comparator<InternalRow> order = store.newKeyComparator();
    long leastKeys = 0;
    for (List<SortedRun> section : new IntervalPartition(files, order).partition()) {
      leastKeys += section.stream().mapToLong(IndexGaps::recordsIn).max().orElse(0);
    }
    // Twice as many as chance gives.
    long sharedHashes = (leastKeys * leastKeys) >>> Integer.SIZE;
    return leastKeys - sharedHashes > index.indexFile().rowCount()
        || !SequenceTies.suspects(files, order, store.options()).isEmpty();
  }

  private static long recordsIn(SortedRun run) {
    return run.files().stream().mapToLong(DataFileMeta::rowCount).sum();
  }

  private static boolean lacksKeys(
      KeyValueFileStore store, IndexManifestEntry index, List<ManifestEntry> files)
      throws IOException {
    int[] hashes;
    try (IntIterator listed =
        store
            .newIndexFileHandler()
            .hashIndex(index.partition(), index.bucket())
            .read(index.indexFile())) {
      hashes = IntIterator.toInts(listed);
    }
    Arrays.sort(hashes);
    return new FileKeys(store)
        .anyKey(files, key -> Arrays.binarySearch(hashes, key.hashCode()) < 0);
  }
}
