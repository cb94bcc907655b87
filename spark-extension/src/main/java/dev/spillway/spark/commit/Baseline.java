package dev.spillway.spark.commit;

import java.util.List;
import org.apache.paimon.Snapshot;
import org.apache.paimon.index.HashIndexFile;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * A table as it was before a job read it.
 *
 * @param snapshot null if the table had none
 * @param hashIndex listed at once, since the snapshot can expire while the job runs
 */
record Baseline(@Nullable Snapshot snapshot, List<IndexManifestEntry> hashIndex) {
  static Baseline of(FileStoreTable table) {
    Snapshot latest = table.snapshotManager().latestSnapshot();
    return new Baseline(
        latest,
        table.bucketMode() == BucketMode.HASH_DYNAMIC
            ? table.store().newIndexFileHandler().scan(latest, HashIndexFile.HASH_INDEX)
            : List.of());
  }
}
