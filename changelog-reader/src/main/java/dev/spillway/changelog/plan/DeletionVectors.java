package dev.spillway.changelog.plan;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.deletionvectors.DeletionVectorsIndexFile;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.table.source.DeletionFile;
import org.jspecify.annotations.Nullable;

/** Reads from index manifests where each data file's deletion vector is stored. */
final class DeletionVectors {
  private final IndexFileHandler indexes;
  private final SchemaGuard schemas;
  private final SplitFilter filter;
  private @Nullable String lastManifest;
  private DeletionListing last = DeletionListing.EMPTY;

  DeletionVectors(SourceTable table, SchemaGuard schemas, SplitFilter filter) {
    this.indexes = table.store().newIndexFileHandler();
    this.schemas = schemas;
    this.filter = filter;
  }

  DeletionListing at(Snapshot snapshot) {
    String manifest = snapshot.indexManifest();
    if (manifest == null || !schemas.optionsOf(snapshot).deletionVectorsEnabled()) {
      return DeletionListing.EMPTY;
    }
    if (!manifest.equals(lastManifest)) {
      last = read(snapshot);
      lastManifest = manifest;
    }
    return last;
  }

  /** Whether the snapshot alone proves that it has the vectors of the one before. */
  boolean unchangedBy(Snapshot snapshot) {
    // Before snapshots had a UUID, Spark's DELETE committed its vectors as an APPEND.
    return !schemas.optionsOf(snapshot).deletionVectorsEnabled()
        || (snapshot.commitKind() == Snapshot.CommitKind.APPEND && snapshot.uuid() != null);
  }

  private DeletionListing read(Snapshot snapshot) {
    Map<BucketId, Map<String, DeletionFile>> buckets = new HashMap<>();
    for (IndexManifestEntry entry :
        indexes.scan(snapshot, DeletionVectorsIndexFile.DELETION_VECTORS_INDEX)) {
      if (filter.keepsPartition(entry.partition())) {
        buckets
            .computeIfAbsent(new BucketId(entry.partition(), entry.bucket()), id -> new HashMap<>())
            .putAll(
                indexes
                    .dvIndex(entry.partition(), entry.bucket())
                    .toDeletionFiles(List.of(entry.indexFile())));
      }
    }
    return new DeletionListing(buckets);
  }
}
