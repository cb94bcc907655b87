package dev.spillway.changelog.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.CommitFiles;
import dev.spillway.changelog.split.FileDelta;
import dev.spillway.changelog.split.KeyRanges;
import dev.spillway.changelog.split.Visibility;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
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
   * @param liveAfter a bucket's files at the snapshot. It is not asked about an append table.
   */
  Map<BucketId, CommitFiles> of(
      Snapshot snapshot,
      Map<BucketId, FileDelta> deltas,
      Function<BucketId, Stream<BucketFile>> liveAfter) {
    Visibility visibility = schemas.visibilityAt(snapshot);
    Map<BucketId, CommitFiles> steps = new LinkedHashMap<>();
    deltas.forEach(
        (bucket, stored) -> {
          FileDelta delta = stored.visible(visibility);
          if (delta.files().findAny().isEmpty()) {
            return;
          }
          delta.files().forEach(fieldIds::check);
          if (visibility == Visibility.COMPACTED) {
            checkOneRecordPerKey(snapshot, liveAfter.apply(bucket));
          }
          steps.put(
              bucket,
              new CommitFiles(
                  snapshot.id(),
                  snapshot.timeMillis(),
                  visibility,
                  delta.removed(),
                  delta.added(),
                  visibility.merges()
                      ? ranges.sharedWith(delta, liveAfter.apply(bucket))
                      : List.of()));
        });
    return steps;
  }

  /**
   * Switching look-ups or deletion vectors on or off changes what the stored files mean, unless
   * they are fully compacted.
   *
   * @param buckets lists the files of the earlier snapshot
   */
  void checkFilesKeepTheirMeaning(
      Snapshot earlier, Snapshot later, Supplier<Collection<List<BucketFile>>> buckets) {
    if (hasVectors(earlier.schemaId()) != hasVectors(later.schemaId())) {
      if (!buckets.get().stream().allMatch(this::isFullyCompacted)) {
        throw TableErrors.vectorsSwitched(table.name(), earlier.id(), later.id());
      }
    } else if (table.keyed()
        && schemas.visibilityAt(earlier) != schemas.visibilityAt(later)
        && buckets.get().stream().anyMatch(ranges::compactedLevelsOverlap)) {
      throw ChangeErrors.lookupSwitched(table.name(), earlier.id(), later.id());
    }
  }

  private boolean isFullyCompacted(List<BucketFile> bucket) {
    return bucket.stream().allMatch(file -> file.vector() == null)
        && (!table.keyed()
            || (bucket.stream().allMatch(file -> file.meta().level() > 0)
                && !ranges.anyOverlap(bucket)));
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
