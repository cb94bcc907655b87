package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.plan.BatchRange;
import java.time.Instant;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;

/** Paimon's {@code incremental-between} options, whose ranges exclude their start. */
final class IncrementalRange {
  private static final String SNAPSHOTS = CoreOptions.INCREMENTAL_BETWEEN.key();
  private static final String TIMES = CoreOptions.INCREMENTAL_BETWEEN_TIMESTAMP.key();

  private IncrementalRange() {}

  static boolean isGiven(ChangeOptions options) {
    return options.has(SNAPSHOTS) || options.has(TIMES);
  }

  /** Whether Paimon would answer these options from changelog files, if the table had any. */
  static boolean readsChangelog(ChangeOptions options) {
    String mode = options.word(CoreOptions.INCREMENTAL_BETWEEN_SCAN_MODE.key(), "auto");
    return isGiven(options) && (mode.equals("auto") || mode.equals("changelog"));
  }

  /** Empty between two tags, whose states Paimon compares whatever the producer. */
  static Optional<BatchRange> of(SourceTable table, Timestamps times) {
    if (table.options().has(SNAPSHOTS) && table.options().has(TIMES)) {
      throw ChangeErrors.conflictingOptions(SNAPSHOTS, TIMES);
    }
    return table.options().has(SNAPSHOTS)
        ? betweenSnapshots(table)
        : Optional.of(betweenTimes(table, times.inJvmZone()));
  }

  private static Optional<BatchRange> betweenSnapshots(SourceTable table) {
    String[] ends = ends(table, SNAPSHOTS);
    History history = new History(table);
    Optional<Snapshot> first = history.findTag(ends[0]);
    Optional<Snapshot> last = history.findTag(ends[1]);
    if (first.isPresent() && last.isPresent()) {
      return table.paimon().coreOptions().incrementalBetweenTagToSnapshot()
          ? Optional.of(betweenIds(table, first.get().id(), last.get().id()))
          : Optional.empty();
    }
    if (!isNumber(ends[0]) || !isNumber(ends[1])) {
      throw badRange(table, SNAPSHOTS, "two snapshot ids or two tags");
    }
    return Optional.of(betweenIds(table, Long.parseLong(ends[0]), Long.parseLong(ends[1])));
  }

  private static BatchRange betweenIds(SourceTable table, long after, long last) {
    if (after > last) {
      throw badRange(table, SNAPSHOTS, "a start that is not after the end");
    }
    return after == last || new History(table).latest() == 0
        ? BatchRange.empty(table)
        : BatchRange.of(table, new Bound.Version(after + 1), new Bound.Version(last), false);
  }

  private static BatchRange betweenTimes(SourceTable table, Timestamps times) {
    String[] ends = ends(table, TIMES);
    Instant after = time(table, ends[0], times);
    Instant last = time(table, ends[1], times);
    if (after.isAfter(last)) {
      throw badRange(table, TIMES, "a start that is not after the end");
    }
    return after.equals(last)
        ? BatchRange.empty(table)
        : BatchRange.of(table, new Bound.Time(after.plusNanos(1)), new Bound.Time(last), false);
  }

  private static Instant time(SourceTable table, String text, Timestamps times) {
    return isNumber(text)
        ? Instant.ofEpochMilli(Long.parseLong(text))
        : times
            .parse(text)
            .orElseThrow(() -> badRange(table, TIMES, "timestamps or epoch milliseconds"));
  }

  private static String[] ends(SourceTable table, String option) {
    String[] ends = table.options().text(option).orElseThrow().split("\\s*,\\s*", -1);
    if (ends.length != 2) {
      throw badRange(table, option, "a start and an end, with a comma between them");
    }
    return ends;
  }

  private static boolean isNumber(String text) {
    return text.matches("[0-9]{1,18}");
  }

  private static RuntimeException badRange(SourceTable table, String option, String accepted) {
    return ChangeErrors.badOption(option, table.options().text(option).orElseThrow(), accepted);
  }
}
