package dev.spillway.changelog.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import dev.spillway.changelog.split.KeyRanges;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.Visibility;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;

/** Turns the files that differ between two states into steps, as the kind of table has it. */
final class Steps {
  private final SourceTable table;
  private final SchemaGuard schemas;
  private final ReusedFieldIds fieldIds;
  private final KeyRanges ranges;

  Steps(SourceTable table, SchemaGuard schemas, ReusedFieldIds fieldIds) {
    this.table = table;
    this.schemas = schemas;
    this.fieldIds = fieldIds;
    this.ranges = new KeyRanges(table);
  }

  /**
   * A step for each bucket in which a reader could notice the delta.
   *
   * @param liveBefore a bucket's files without the delta, in the order of the manifests
   * @param liveAfter the same with the delta. Neither is asked about an append table.
   */
  Map<BucketId, Step> of(
      Snapshot snapshot,
      Map<BucketId, FileDelta> deltas,
      Function<BucketId, List<BucketFile>> liveBefore,
      Function<BucketId, List<BucketFile>> liveAfter) {
    Map<BucketId, Step> steps = new LinkedHashMap<>();
    deltas.forEach(
        (bucket, delta) -> {
          Step step =
              table.keyed()
                  ? step(snapshot, delta, liveBefore.apply(bucket), liveAfter.apply(bucket))
                  : step(snapshot, delta, List.of(), List.of());
          if (step.candidates().findAny().isPresent()) {
            step.candidates().forEach(fieldIds::check);
            if (step.visibility() == Visibility.COMPACTED) {
              checkOneRecordPerKey(snapshot, liveAfter.apply(bucket).stream());
            }
            steps.put(bucket, step);
          }
        });
    return steps;
  }

  private Step step(
      Snapshot snapshot, FileDelta stored, List<BucketFile> before, List<BucketFile> after) {
    CoreOptions options = schemas.optionsOf(snapshot);
    Visibility visibility = schemas.visibilityAt(snapshot);
    if (visibility == Visibility.MERGED
        && options.needLookup()
        && (ranges.levelsOutOfOrder(before) || ranges.levelsOutOfOrder(after))) {
      // A writer has lagged, so the upper level's record need not be the newest.
      visibility = Visibility.MERGED_TOTALS;
    }
    FileDelta delta = stored.visible(visibility);
    boolean merges = visibility.merges();
    return new Step(
        snapshot.id(),
        snapshot.timeMillis(),
        visibility,
        delta.removed(),
        delta.added(),
        merges ? ranges.sharedWith(delta, after.stream()) : List.of(),
        merges ? ranges.contest(stored, before, after, options) : null);
  }

  /**
   * Fails if a {@link MergeSwitch} between the snapshots altered rows.
   *
   * @param buckets lists the files of the earlier snapshot
   */
  void checkFilesKeepTheirMeaning(
      Snapshot earlier, Snapshot later, Supplier<Collection<List<BucketFile>>> buckets) {
    CoreOptions before = schemas.optionsOf(earlier);
    CoreOptions after = schemas.optionsOf(later);
    if (MergeSwitch.altersRows(table, before, after, buckets)) {
      throw before.deletionVectorsEnabled() != after.deletionVectorsEnabled()
          ? TableErrors.vectorsSwitched(table.name(), earlier.id(), later.id())
          : ChangeErrors.lookupSwitched(table.name(), earlier.id(), later.id());
    }
  }

  /** No vector hides the older of two records that were compacted before vectors were on. */
  private void checkOneRecordPerKey(Snapshot snapshot, Stream<BucketFile> live) {
    if (hasVectors(snapshot.schemaId())
        && ranges.compactedLevelsOverlap(
            live.filter(file -> !hasVectors(file.meta().schemaId())).toList())) {
      throw TableErrors.keyShownTwice(table.name(), snapshot.id());
    }
  }

  private boolean hasVectors(long schemaId) {
    return schemas.optionsOf(schemaId).deletionVectorsEnabled();
  }
}
