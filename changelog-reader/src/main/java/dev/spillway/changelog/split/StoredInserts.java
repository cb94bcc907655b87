package dev.spillway.changelog.split;

import dev.spillway.changelog.SourceTable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.paimon.table.source.DataSplit;

/** Finds the steps that need no diff, because they insert their files' rows as stored. */
public final class StoredInserts {
  private StoredInserts() {}

  /** Paimon's splits for exactly the rows that the step inserts, or none if it does more. */
  public static List<DataSplit> of(Step step, SourceTable table) {
    if (step.mayDelete()
        || step.contest() != null
        || !step.shared().isEmpty()
        || (step.visibility().merges() && new KeyRanges(table).anyOverlap(step.added()))) {
      return List.of();
    }
    return step.added().stream()
        .collect(Collectors.groupingBy(BucketFile::bucket, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(files -> split(step.snapshot(), files, table))
        .toList();
  }

  private static DataSplit split(long snapshot, List<BucketFile> files, SourceTable table) {
    BucketId id = files.get(0).bucket();
    return DataSplit.builder()
        .withSnapshot(snapshot)
        .withPartition(id.partition())
        .withBucket(id.bucket())
        .withTotalBuckets(files.get(0).totalBuckets())
        .withBucketPath(
            table.store().pathFactory().bucketPath(id.partition(), id.bucket()).toString())
        .withDataFiles(files.stream().map(BucketFile::meta).toList())
        .withDataDeletionFiles(files.stream().map(BucketFile::deletionVector).toList())
        .rawConvertible(true)
        .build();
  }
}
