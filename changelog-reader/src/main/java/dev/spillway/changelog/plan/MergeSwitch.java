package dev.spillway.changelog.plan;

import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.KeyRanges;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.table.FileStoreTable;

/**
 * Switching look-ups or deletion vectors on or off changes what the stored files mean, unless they
 * are fully compacted. With look-ups, an upper level holds totals that include the deeper ones.
 */
public final class MergeSwitch {
  private MergeSwitch() {}

  /** Fails if these options, in place of the stored ones, would give the table other rows. */
  public static void check(FileStoreTable loaded, Map<String, String> options) {
    FileStoreTable stored = loaded.copy(loaded.schemaManager().latest().orElseGet(loaded::schema));
    SourceTable table = new SourceTable(stored, new ChangeOptions(Map.of()), loaded.fullName());
    CoreOptions before = stored.coreOptions();
    Supplier<Collection<List<BucketFile>>> buckets =
        () ->
            loaded
                .latestSnapshot()
                .map(new ChangePlanner(table, new SchemaGuard(table), SplitFilter.ALL)::list)
                .orElseGet(Map::of)
                .values();
    CoreOptions after = new CoreOptions(options);
    if (altersRows(table, before, after, buckets)) {
      throw TableErrors.switchWouldAlterRows(table.name(), table.keyed());
    }
    if (table.keyed() && before.numLevels() != after.numLevels()) {
      checkTopLevel(table, before, after, buckets);
    }
  }

  /**
   * Paimon's writers take the options' top level for the one with the oldest records. They merge
   * nothing into a file that moves there, and {@code full-compaction} takes its old rows from it.
   */
  private static void checkTopLevel(
      SourceTable table,
      CoreOptions before,
      CoreOptions after,
      Supplier<Collection<List<BucketFile>>> buckets) {
    boolean comparesWithTop = after.changelogProducer() == ChangelogProducer.FULL_COMPACTION;
    if (!comparesWithTop && (!after.needLookup() || MergeSemantics.newestWins(after))) {
      return;
    }
    int used =
        buckets.get().stream()
            .flatMap(List::stream)
            .mapToInt(file -> file.meta().level() + 1)
            .max()
            .orElse(0);
    if (used > after.numLevels() || (comparesWithTop && used == before.numLevels())) {
      throw TableErrors.topLevelWouldMove(table.name(), Math.max(used, before.numLevels()));
    }
  }

  static boolean altersRows(
      SourceTable table,
      CoreOptions before,
      CoreOptions after,
      Supplier<Collection<List<BucketFile>>> buckets) {
    boolean vectors = before.deletionVectorsEnabled() != after.deletionVectorsEnabled();
    if (!vectors && (!table.keyed() || before.needLookup() == after.needLookup())) {
      return false;
    }
    KeyRanges ranges = new KeyRanges(table);
    for (List<BucketFile> bucket : buckets.get()) {
      boolean alters;
      if (vectors) {
        alters =
            bucket.stream().anyMatch(file -> file.deletionVector() != null)
                || (table.keyed()
                    && (bucket.stream().anyMatch(file -> file.meta().level() == 0)
                        || ranges.anyOverlap(bucket)));
      } else {
        alters =
            MergeSemantics.newestWins(before)
                ? ranges.levelsOutOfOrder(bucket)
                : ranges.compactedLevelsOverlap(bucket);
      }
      if (alters) {
        return true;
      }
    }
    return false;
  }
}
