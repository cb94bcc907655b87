package dev.spillway.changelog.plan;

import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.scan.OrcZeros;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.Visibility;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.Snapshot.CommitKind;

/** Proves from metadata alone that a compaction changed no row. Without a proof, it is diffed. */
final class Compactions {

  private final SchemaGuard schemas;
  private final boolean neverSkip;

  Compactions(SourceTable table, SchemaGuard schemas) {
    this.schemas = schemas;
    this.neverSkip = table.options().diffsEveryCompaction() || expires(table.store().options());
  }

  /** Whether the commit is a compaction, and its step in this bucket leaves every row as it was. */
  boolean neutral(Commit commit, BucketId bucket, Step step) {
    CoreOptions options = schemas.optionsOf(commit.snapshot());
    if (!commit.is(CommitKind.COMPACT)
        || neverSkip
        || expires(options)
        || step.contest() != null
        || revealsRows(commit, bucket, step.visibility())
        || mayRewriteValues(step)
        || step.removed().stream().anyMatch(file -> mayLoseSigns(file) || mayLoseStructs(file))) {
      return false;
    }
    return switch (step.visibility()) {
      case MERGED -> !commit.mayHaveExpired().contains(bucket) && mergesAsRead(step, options);
      case MERGED_TOTALS -> false;
      case COMPACTED, ROWS, TRACKED_ROWS -> keepsRowCount(step);
    };
  }

  private static boolean revealsRows(Commit commit, BucketId bucket, Visibility visibility) {
    return commit.takesPostponed()
        || !commit.deltas().getOrDefault(bucket, new FileDelta()).removed().stream()
            .allMatch(visibility::shows);
  }

  private static boolean keepsRowCount(Step step) {
    return step.changed().stream().allMatch(BucketFile::isCounted)
        && step.removed().stream().mapToLong(BucketFile::visibleRows).sum()
            == step.added().stream().mapToLong(BucketFile::visibleRows).sum();
  }

  private static boolean mergesAsRead(Step step, CoreOptions options) {
    if (step.removed().isEmpty()) {
      return false;
    }
    if (step.shared().isEmpty()) {
      // It merged all records of its keys, exactly as a reader would.
      return true;
    }
    if (options.mergeEngine() != MergeEngine.DEDUPLICATE) {
      return false;
    }
    // Only a dropped tombstone can uncover a row, and only one that is not newer.
    return step.removed().stream().noneMatch(BucketFile::mayHoldTombstones)
        || (MergeSemantics.newestWins(options) && sharedFilesAreNewer(step));
  }

  /** A compaction job keeps the schema that it started with, and loses columns added since. */
  private boolean mayRewriteValues(Step step) {
    long newestInput =
        step.removed().stream().mapToLong(file -> file.meta().schemaId()).max().orElse(0);
    return step.added().stream()
        .mapToLong(file -> file.meta().schemaId())
        .anyMatch(output -> output < newestInput || !schemas.compactsAsRead(output));
  }

  private boolean mayLoseSigns(BucketFile input) {
    return OrcZeros.areAtRisk(
        input.meta().fileFormat(), schemas.schema(input.meta().schemaId()).logicalRowType());
  }

  private boolean mayLoseStructs(BucketFile input) {
    return schemas.hasReplacedStructs(input.meta().schemaId());
  }

  private static boolean expires(CoreOptions options) {
    return options.recordLevelExpireTime() != null;
  }

  private static boolean sharedFilesAreNewer(Step step) {
    long newestInput =
        step.removed().stream()
            .mapToLong(file -> file.meta().maxSequenceNumber())
            .max()
            .orElseThrow();
    return step.shared().stream().allMatch(file -> file.meta().minSequenceNumber() > newestInput);
  }
}
