package dev.spillway.changelog.plan;

import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import java.util.Map;
import org.apache.paimon.Snapshot;

/** A snapshot and what it did to each bucket. */
public record Commit(Snapshot snapshot, Map<BucketId, FileDelta> deltas) {
  boolean is(Snapshot.CommitKind kind) {
    return snapshot.commitKind() == kind;
  }
}
