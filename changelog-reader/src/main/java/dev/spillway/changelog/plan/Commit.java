package dev.spillway.changelog.plan;

import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.Snapshot;

/**
 * A snapshot and the data files that it removed from and added to each bucket.
 *
 * @param takesPostponed whether it also removed files that were waiting for a bucket
 * @param mayHaveExpired the buckets in which, if it is a compaction, it may have left old records
 *     out
 */
public record Commit(
    Snapshot snapshot,
    Map<BucketId, FileDelta> deltas,
    boolean takesPostponed,
    Set<BucketId> mayHaveExpired) {
  boolean is(Snapshot.CommitKind kind) {
    return snapshot.commitKind() == kind;
  }
}
