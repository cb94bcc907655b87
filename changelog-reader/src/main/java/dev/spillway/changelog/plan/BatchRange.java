package dev.spillway.changelog.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.ChangeSplit;
import java.util.List;
import org.apache.paimon.Snapshot;
import org.jspecify.annotations.Nullable;

/** A closed range of changes, resolved once so that every run of a query gives the same rows. */
public final class BatchRange {
  private static final List<String> OTHER_RANGES =
      List.of(
          "scan.snapshot-id",
          "scan.tag-name",
          "scan.version",
          "scan.timestamp-millis",
          "scan.timestamp",
          "scan.watermark",
          "scan.bucket",
          "scan.file-creation-time-millis",
          "scan.creation-time-millis",
          "incremental-to-auto-tag",
          "incremental-between",
          "incremental-between-timestamp");

  private final SourceTable table;
  private final Position from;
  private final @Nullable Snapshot startTag;

  /** Null if the range holds no commit. */
  private final @Nullable Snapshot end;

  private final boolean net;

  /** The range in {@code startingVersion} and its sibling options. */
  public static BatchRange fromOptions(SourceTable table, Timestamps times) {
    ChangeOptions options = table.options();
    for (String option : OTHER_RANGES) {
      if (options.has(option)) {
        throw ChangeErrors.misplacedOption(
            option,
            "a batch of changes",
            "Give the range as 'startingVersion' and 'endingVersion'.");
      }
    }
    Bound start =
        Bound.starting(table, times)
            .orElseThrow(
                () ->
                    new History(table)
                        .badRange("a batch read needs 'startingVersion' or 'startingTimestamp'"));
    Bound end = Bound.ending(table, times).orElseGet(Bound.Latest::new);
    return of(table, start, end, options.netChanges());
  }

  /** A range that holds no commit is empty. One whose ends are the wrong way round is an error. */
  public static BatchRange of(SourceTable table, Bound start, Bound stop, boolean net) {
    History history = new History(table);
    Snapshot startTag = start instanceof Bound.Tagged tag ? history.requireTag(tag.name()) : null;
    Position from = startTag != null ? history.after(startTag) : history.before(start);
    Snapshot end = resolveEnd(history, stop);
    long last = end == null ? 0 : end.id();
    if (from.snapshot() > last || (from.snapshot() == last && isReversed(history, start, stop))) {
      throw history.badRange(
          "the range starts at version "
              + (from.snapshot() + 1)
              + ", after its end at version "
              + last);
    }
    // Between tags, the commits may be gone while both states are still there.
    boolean onlyStates = startTag != null && history.find(from.snapshot() + 1) == null;
    return new BatchRange(
        table, from, startTag, from.snapshot() == last ? null : end, net || onlyStates);
  }

  private BatchRange(
      SourceTable table,
      Position from,
      @Nullable Snapshot startTag,
      @Nullable Snapshot end,
      boolean net) {
    this.table = table;
    this.from = from;
    this.startTag = startTag;
    this.end = end;
    this.net = net;
  }

  /** A range without a commit. */
  public static BatchRange empty(SourceTable table) {
    return new BatchRange(table, Position.unverified(0, table.schema().id()), null, null, false);
  }

  /** The state before the first change. */
  public Position from() {
    return from;
  }

  /** The state after the last one. */
  public Position to() {
    return end == null ? from : new History(table).at(end);
  }

  public List<ChangeSplit> plan(SplitFilter filter) {
    if (end == null) {
      return List.of();
    }
    ChangePlanner planner = new ChangePlanner(table, new SchemaGuard(table), filter);
    return net
        ? planner.planNet(from, startTag, end)
        : planner.plan(from, startTag, new History(table).at(end));
  }

  @Override
  public String toString() {
    return (net ? "net changes" : "changes")
        + " after version "
        + from.snapshot()
        + " up to "
        + (end == null ? from.snapshot() : end.id());
  }

  /** Whether the user's ends cross, although no commit lies between them. */
  private static boolean isReversed(History history, Bound start, Bound stop) {
    if (start instanceof Bound.Time first && stop instanceof Bound.Time last) {
      return first.instant().isAfter(last.instant());
    }
    // A job that has read every version asks for (latest + 1, latest).
    return start instanceof Bound.Version first
        && stop instanceof Bound.Version last
        && first.id() > last.id()
        && last.id() < history.latest();
  }

  /** Null stands for the table before its first commit. */
  private static @Nullable Snapshot resolveEnd(History history, Bound bound) {
    if (bound instanceof Bound.Tagged tag) {
      return history.requireTag(tag.name());
    }
    long id;
    if (bound instanceof Bound.Version version) {
      id = version.id();
    } else if (bound instanceof Bound.Time time) {
      id = history.lastAtOrBefore(time.instant());
    } else {
      id = history.latest();
    }
    Snapshot snapshot = history.find(id);
    if (snapshot == null && id != 0) {
      throw history.badRange("the range ends at version " + id + ", which does not exist");
    }
    return snapshot;
  }
}
