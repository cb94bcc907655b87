package dev.spillway.changelog.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.stream.StreamStart;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.tag.Tag;
import org.apache.paimon.utils.TagManager;
import org.jspecify.annotations.Nullable;

/** A closed range of changes, resolved once so that every run of a query gives the same rows. */
public final class BatchRange {
  private static final String DEDUPLICATION = "deduplicationMode";

  private static final List<String> OTHER_RANGES =
      List.of(
          "scan.snapshot-id",
          "scan.tag-name",
          "scan.version",
          "scan.timestamp-millis",
          "scan.timestamp",
          "scan.watermark",
          "scan.bucket",
          "incremental-between",
          "incremental-between-timestamp");

  private final SourceTable table;
  private final History history;
  private final Position from;
  private final @Nullable Snapshot startTag;
  private final Snapshot end;
  private final boolean net;

  /** The range in {@code startingVersion} and its sibling options. */
  public static BatchRange fromOptions(SourceTable table, ZoneId zone) {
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
        Bound.fromOptions(options, "starting", zone)
            .orElseThrow(
                () ->
                    new History(table)
                        .badRange("a batch read needs 'startingVersion' or 'startingTimestamp'"));
    Bound end = Bound.fromOptions(options, "ending", zone).orElseGet(Bound.Latest::new);
    return new BatchRange(table, start, end);
  }

  public BatchRange(SourceTable table, Bound start, Bound stop) {
    this.table = table;
    this.history = new History(table);
    this.end = resolveEnd(stop);
    this.startTag = start instanceof Bound.Tagged tag ? requireTag(table, tag.name()) : null;
    this.from =
        startTag != null
            ? history.at(startTag)
            : StreamStart.resolve(table, history, start, history.latest());
    boolean startsAfterState = startTag != null || start instanceof Bound.Latest;
    boolean betweenCommits =
        start instanceof Bound.Time first
            && stop instanceof Bound.Time last
            && !first.instant().isAfter(last.instant());
    long first = from.snapshot() + (startsAfterState || betweenCommits ? 0 : 1);
    if (first > end.id()) {
      throw history.badRange(
          "the range starts at version " + first + ", after its end at version " + end.id());
    }
    // Between tags, the commits may be gone while both states are still there.
    this.net =
        wantsNetChanges(table.options())
            || (startTag != null && history.find(from.snapshot() + 1) == null);
  }

  public List<ChangeSplit> plan(SplitFilter filter) {
    if (from.snapshot() == end.id()) {
      return List.of();
    }
    ChangePlanner planner = new ChangePlanner(table, new SchemaGuard(table), filter);
    if (!net) {
      return planner.plan(from, history.at(end));
    }
    if (startTag != null) {
      return planner.planNet(planner.filesAt(startTag, end), end);
    }
    if (from.snapshot() == 0) {
      return planner.planNet(Map.of(), end);
    }
    history.verify(from);
    Snapshot base = history.find(from.snapshot());
    List<ChangeSplit> splits =
        planner.planNet(
            base != null
                ? planner.filesAt(base, end)
                : planner.filesBefore(history.require(from.snapshot() + 1), end),
            end);
    planner.checkRemovedFilesRemain(
        from, splits.stream().flatMap(split -> split.steps().stream()).toList());
    return splits;
  }

  @Override
  public String toString() {
    return (net ? "net changes" : "changes")
        + " after version "
        + from.snapshot()
        + " up to "
        + end.id();
  }

  public static boolean wantsNetChanges(ChangeOptions options) {
    // Unchanged rows are never emitted, so the other two modes mean the same.
    return options
        .choice(DEDUPLICATION, "dropCarryovers", "none", "netChanges")
        .equals("netChanges");
  }

  public static Optional<Snapshot> findTag(SourceTable table, String name) {
    TagManager tags = table.paimon().tagManager();
    // The name is compared, and never made into a path before it is known to be a tag's.
    return tags.tagNames(name::equals).isEmpty()
        ? Optional.empty()
        : tags.get(name).map(Tag::trimToSnapshot);
  }

  public static Snapshot requireTag(SourceTable table, String name) {
    return findTag(table, name)
        .orElseThrow(
            () -> new History(table).badRange("'" + name + "' is neither a version nor a tag"));
  }

  private Snapshot resolveEnd(Bound bound) {
    if (bound instanceof Bound.Tagged tag) {
      return requireTag(table, tag.name());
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
    if (snapshot == null) {
      throw history.badRange("the range ends at version " + id + ", which does not exist");
    }
    return snapshot;
  }
}
