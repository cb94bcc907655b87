package dev.spillway.changelog.plan;

import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.CommitFiles;
import dev.spillway.changelog.split.FileDelta;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryRow;

/**
 * Groups steps into splits so that all changes of one key come from one task. That is a split per
 * bucket, except in partitions where keys may change buckets.
 */
final class SplitBuilder {
  private final Set<BinaryRow> rescaled = new HashSet<>();
  private final Map<BinaryRow, Integer> bucketCounts = new HashMap<>();
  private final Map<BucketId, List<CommitFiles>> steps = new LinkedHashMap<>();
  private final SplitFilter filter;
  private boolean overwritten;

  SplitBuilder(SplitFilter filter) {
    this.filter = filter;
  }

  /**
   * Takes note of a commit. All commits must be observed before the first step is added.
   *
   * @param mayOverwrite whether it may replace data, which reassigns dynamic buckets. It can do so
   *     without removing a file, in a partition whose rows had all been deleted.
   */
  void observe(Map<BucketId, FileDelta> deltas, boolean mayOverwrite) {
    overwritten |= mayOverwrite;
    for (BucketFile file : deltas.values().stream().flatMap(FileDelta::files).toList()) {
      BinaryRow partition = file.bucket().partition();
      Integer known = bucketCounts.putIfAbsent(partition, file.totalBuckets());
      if (known != null && known != file.totalBuckets()) {
        rescaled.add(partition);
      }
    }
  }

  /**
   * Adds one commit's steps.
   *
   * @param mayOverwrite whether a key may leave one bucket for another, so that both must be diffed
   *     as one
   */
  void add(Map<BucketId, CommitFiles> commit, boolean mayOverwrite) {
    Map<BucketId, List<CommitFiles>> bySplit = new LinkedHashMap<>();
    commit.forEach(
        (bucket, step) ->
            bySplit.computeIfAbsent(splitOf(bucket), unused -> new ArrayList<>()).add(step));
    bySplit.forEach(
        (split, parts) -> {
          for (CommitFiles step : mayOverwrite ? List.of(joined(parts)) : parts) {
            if (step.changed().stream().anyMatch(filter::mayMatch)) {
              steps.computeIfAbsent(split, unused -> new ArrayList<>()).add(step);
            }
          }
        });
  }

  /** The splits, given the files that each is left with. */
  List<ChangeSplit> build(Function<BucketId, Stream<BucketFile>> liveFiles) {
    List<ChangeSplit> splits = new ArrayList<>();
    steps.forEach(
        (bucket, bucketSteps) -> {
          int[] live =
              liveFiles.apply(bucket).mapToInt(file -> file.name().hashCode()).sorted().toArray();
          splits.add(new ChangeSplit(bucket, bucketSteps, live));
        });
    return splits;
  }

  private BucketId splitOf(BucketId bucket) {
    boolean dynamic = bucketCounts.getOrDefault(bucket.partition(), 0) < 0;
    return rescaled.contains(bucket.partition()) || (dynamic && overwritten)
        ? BucketId.wholePartition(bucket.partition())
        : bucket;
  }

  private static CommitFiles joined(List<CommitFiles> parts) {
    CommitFiles first = parts.get(0);
    return new CommitFiles(
        first.snapshot(),
        first.timeMillis(),
        first.levelsHoldTotals(),
        parts.stream().flatMap(part -> part.removed().stream()).toList(),
        parts.stream().flatMap(part -> part.added().stream()).toList(),
        parts.stream().flatMap(part -> part.shared().stream()).toList());
  }
}
