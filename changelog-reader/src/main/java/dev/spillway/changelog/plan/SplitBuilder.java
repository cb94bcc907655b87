package dev.spillway.changelog.plan;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.schema.BucketLayout;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.utils.BinPacking;

/**
 * Groups steps into splits so that all changes of one key come from one task. That is a split per
 * bucket, except where keys may change buckets or partitions. Rows without a key need no such
 * order, so their splits are cut by size.
 */
final class SplitBuilder {
  private record CommitSteps(Map<BucketId, Step> steps, boolean mayOverwrite) {}

  private record Placement(int buckets, BucketLayout layout) {}

  private final SourceTable table;
  private final SchemaGuard schemas;
  private final SplitFilter filter;
  private final CoreOptions options;
  private final List<CommitSteps> commits = new ArrayList<>();
  private final Map<BinaryRow, Placement> placements = new HashMap<>();
  private final Set<BinaryRow> rearranged = new HashSet<>();
  private boolean overwritten;
  private boolean keysMayChangePartition;

  SplitBuilder(SourceTable table, SchemaGuard schemas, SplitFilter filter) {
    this.table = table;
    this.schemas = schemas;
    this.filter = filter;
    this.options = table.store().options();
  }

  /**
   * Adds one commit's steps.
   *
   * @param mayOverwrite whether it may replace data, so that a key may leave one bucket for
   *     another. That reassigns dynamic buckets even where it removes no file, as in a partition
   *     whose rows had all been deleted.
   */
  void add(Map<BucketId, Step> steps, boolean mayOverwrite) {
    commits.add(new CommitSteps(steps, mayOverwrite));
    overwritten |= mayOverwrite;
    for (Step step : steps.values()) {
      step.changed().forEach(this::observe);
      // A key leaves its partition by a delete. In a first state, it has nowhere to leave from.
      keysMayChangePartition |=
          table.crossPartition()
              && step.mayDelete()
              && !(step.removed().isEmpty() && step.shared().isEmpty());
    }
  }

  /** The splits, given the files that each bucket is left with. */
  List<ChangeSplit> build(Function<BucketId, Stream<BucketFile>> liveFiles) {
    Map<BucketId, List<Step>> bySplit = new LinkedHashMap<>();
    for (CommitSteps commit : commits) {
      Map<BucketId, List<Step>> byGroup = new LinkedHashMap<>();
      commit.steps.forEach(
          (bucket, step) ->
              byGroup.computeIfAbsent(groupOf(bucket), unused -> new ArrayList<>()).add(step));
      byGroup.forEach(
          (group, parts) -> {
            BucketId split = keysMayChangePartition ? BucketId.WHOLE_TABLE : group;
            for (Step step : commit.mayOverwrite ? List.of(Step.joined(parts)) : parts) {
              if (step.candidates().anyMatch(this::mayMatch)) {
                bySplit.computeIfAbsent(split, unused -> new ArrayList<>()).add(step);
              }
            }
          });
    }
    List<ChangeSplit> splits = new ArrayList<>();
    bySplit.forEach(
        (id, steps) -> {
          if (table.keyed()) {
            splits.add(new ChangeSplit(id, steps, liveNames(steps, liveFiles)));
          } else {
            cutBySize(steps).forEach(part -> splits.add(new ChangeSplit(id, part, new int[0])));
          }
        });
    return splits;
  }

  private void observe(BucketFile file) {
    Placement placement = new Placement(file.totalBuckets(), layoutOf(file));
    Placement known = placements.putIfAbsent(file.bucket().partition(), placement);
    if (known != null && !known.equals(placement)) {
      rearranged.add(file.bucket().partition());
    }
  }

  /** The buckets between which keys may move within the range. */
  private BucketId groupOf(BucketId bucket) {
    Placement placement = placements.get(bucket.partition());
    boolean dynamic = placement != null && placement.buckets < 0;
    return rearranged.contains(bucket.partition()) || (dynamic && overwritten)
        ? BucketId.wholePartition(bucket.partition())
        : bucket;
  }

  private boolean mayMatch(BucketFile file) {
    return filter.mayMatchKeys(file)
        && (filter.mayMatchBucket(file)
            || !layoutOf(file).equals(schemas.bucketLayout(table.schema().id())));
  }

  private BucketLayout layoutOf(BucketFile file) {
    return schemas.bucketLayout(file.meta().schemaId());
  }

  private List<List<Step>> cutBySize(List<Step> steps) {
    List<Step> pieces = new ArrayList<>();
    for (Step step : steps) {
      if (step.removed().isEmpty()) {
        pack(step.added(), this::weight)
            .forEach(files -> pieces.add(step.with(List.of(), files, List.of())));
      } else if (step.added().isEmpty()) {
        pack(step.removed(), this::weight)
            .forEach(files -> pieces.add(step.with(files, List.of(), List.of())));
      } else {
        // Any row that goes may be one that comes.
        pieces.add(step);
      }
    }
    return pack(pieces, step -> step.changed().stream().mapToLong(this::weight).sum());
  }

  private <T> List<List<T>> pack(List<T> items, Function<T, Long> weight) {
    return BinPacking.packForOrdered(items, weight, options.splitTargetSize());
  }

  private long weight(BucketFile file) {
    return Math.max(file.meta().fileSize(), options.splitOpenFileCost());
  }

  private static int[] liveNames(
      List<Step> steps, Function<BucketId, Stream<BucketFile>> liveFiles) {
    return steps.stream()
        .flatMap(Step::candidates)
        .map(BucketFile::bucket)
        .distinct()
        .flatMap(liveFiles)
        .mapToInt(file -> file.name().hashCode())
        .sorted()
        .toArray();
  }
}
