package dev.spillway.spark.sink;

import dev.spillway.SpillwayException;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.stream.ChangeStream;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.Feeder.Since;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.input.ChangeFeed;
import dev.spillway.spark.input.Feed;
import dev.spillway.spark.input.JudgedQuery;
import dev.spillway.spark.input.JudgedQuery.Meaning;
import dev.spillway.spark.input.JudgedQuery.Sources;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.RunningQuery;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.execution.datasources.v2.StreamingDataSourceV2ScanRelation;

/** The range of changes in a {@code save(path)}, which must follow on from what the table holds. */
final class SavedRange {
  /** The snapshot after which the batches began, for each source. A stream began with all rows. */
  private static final String AFTER = "after";

  private static final Comparator<Position> EARLIER =
      Comparator.comparingLong(Position::snapshot)
          .thenComparingInt(it -> it.loading() ? it.bucketsRead() : Integer.MAX_VALUE);

  private record Range(Feed feed, SourceTable source, Position from, Position to) {}

  private final Sources sources;
  private final FileStoreTable target;
  private final List<Range> ranges;
  private final boolean checks;
  private final boolean canRepeat;
  private final JoinedTables joined;
  private final Map<String, String> joinedAtStart;
  private final SourceRecord record;
  private final Optional<Feeder> twin;

  /** Empty unless the range of each feed is known, and decides the rows. */
  static Optional<SavedRange> of(
      SparkSession session,
      JudgedQuery query,
      Sources sources,
      FileStoreTable target,
      Map<String, String> options,
      boolean overwrites) {
    List<Range> ranges =
        sources.feeds().stream().flatMap(feed -> rangeOf(feed, sources).stream()).toList();
    boolean isReplica =
        query.meaning() == Meaning.CHANGES
            && target.coreOptions().mergeEngine() == CoreOptions.MergeEngine.DEDUPLICATE;
    return ranges.size() < sources.feeds().size() || sources.keepsState()
        ? Optional.empty()
        : Optional.of(
            new SavedRange(session, sources, target, ranges, options, overwrites, isReplica));
  }

  private SavedRange(
      SparkSession session,
      Sources sources,
      FileStoreTable target,
      List<Range> ranges,
      Map<String, String> options,
      boolean overwrites,
      boolean canRepeat) {
    this.sources = sources;
    this.target = target;
    this.ranges = ranges;
    this.checks = WriteOptions.get(WriteOptions.CHECK_QUERY, options);
    this.canRepeat = canRepeat;
    this.joined = new JoinedTables(session, sources.joined());
    this.joinedAtStart = checks ? joined.properties() : Map.of();
    SourceRecord.finishStoppedWrites(target);
    this.record = SourceRecord.of(target);
    this.twin = overwrites ? Optional.empty() : new PipelineEntry(sources, target).twin(record);
  }

  /** Whether the table has all of these changes. Fails if they neither are in nor follow on. */
  boolean isDone() {
    // Whoever overwrote the table chose the version to go on from.
    if (!checks || twin.isEmpty() || twin.get().since() == Since.OVERWRITTEN) {
      return false;
    }
    Feeder held = twin.get();
    Optional<String> obstacle =
        held.since() == Since.IN_DOUBT
            ? Optional.of(PipelineErrors.IN_DOUBT)
            : joined.changeSince(held.properties());
    if (obstacle.isPresent()) {
      throw PipelineErrors.needsOverwrite(target, obstacle.get());
    }
    boolean follows = true;
    boolean isIn = held.since() != Since.CHANGED;
    Optional<SpillwayException> refusal = Optional.empty();
    for (int i = 0; i < ranges.size(); i++) {
      Range range = ranges.get(i);
      Position position = held.sources().get(i).position();
      checkSameHistory(range, position);
      isIn &=
          EARLIER.compare(range.to(), position) <= 0 && range.from().snapshot() >= firstOf(held, i);
      if (follows && !follows(range, position)) {
        follows = false;
        refusal =
            Optional.of(
                PipelineErrors.rangeDoesNotFollow(target, range.feed(), position, range.from()));
      }
    }
    if (refusal.isPresent() && !isIn) {
      throw refusal.get();
    }
    return !follows;
  }

  Progress progress(FileStoreTable bound) {
    var entries = new PipelineEntry(sources, bound);
    // Batches that differ from run to run, as by a filter on the day, share one entry.
    Optional<Feeder> earlier =
        twin.or(
            () ->
                entries.rivals(record).stream()
                    .filter(it -> !PipelineEntry.isOfStream(it))
                    .findFirst());
    String id = earlier.map(Feeder::id).orElseGet(() -> entries.newId(record));
    Optional<Feeder> continued = twin.filter(it -> it.since() != Since.OVERWRITTEN);
    Map<String, String> properties =
        new HashMap<>(continued.map(Feeder::properties).orElse(Map.of()));
    properties.putAll(joinedAtStart);
    if (continued.isEmpty()) {
      properties.put(
          AFTER,
          ranges.stream()
              .map(it -> it.from().loading() ? "0" : Long.toString(it.from().snapshot()))
              .collect(Collectors.joining(",")));
    }
    Feeder next = entries.at(id, ranges.stream().map(Range::to).toList(), properties);
    return new Progress() {
      @Override
      public Feeder after(SourceRecord now) {
        record.checkUnchanged(id, now);
        return next;
      }

      @Override
      public void checkJoins() {
        Optional<String> change = joined.changeSince(joinedAtStart);
        if (change.isPresent()) {
          throw PipelineErrors.needsOverwrite(target, change.get());
        }
      }
    };
  }

  private void checkSameHistory(Range range, Position held) {
    Snapshot found = new History(range.source()).find(held.snapshot());
    boolean replaced =
        found == null
            ? held.snapshot() > new History(range.source()).latest()
            : !held.identity().isEmpty() && !held.identity().equals(History.identity(found));
    if (replaced) {
      throw PipelineErrors.needsOverwrite(
          target,
          "%s was rolled back or made again since the version that it holds"
              .formatted(range.feed().name()));
    }
  }

  private boolean follows(Range range, Position held) {
    int start = EARLIER.compare(range.from(), held);
    if (start <= 0) {
      // A replica ends the same if it gets some changes again, as long as it gets the last ones.
      return start == 0 || (canRepeat && EARLIER.compare(range.to(), held) >= 0);
    } else if (range.from().loading() || held.loading()) {
      return false;
    }
    // A function may have had nothing to save from some of its stream's batches.
    return sources.stream().isPresent()
        || BatchRange.of(
                range.source(),
                new Bound.Version(held.snapshot() + 1),
                new Bound.Version(range.from().snapshot()),
                false)
            .plan(SplitFilter.ALL)
            .isEmpty();
  }

  private static long firstOf(Feeder held, int source) {
    String after = held.properties().get(AFTER);
    return after == null ? 0 : Long.parseLong(after.split(",", -1)[source]);
  }

  private static Optional<Range> rangeOf(Feed feed, Sources sources) {
    ChangeFeed changes = feed.changes();
    if (changes == null) {
      return Optional.empty();
    } else if (feed.leaf() instanceof StreamingDataSourceV2ScanRelation running) {
      RunningQuery query = sources.stream().orElseThrow();
      String start = query.start((MicroBatchStream) running.stream());
      String end = query.end((MicroBatchStream) running.stream());
      return ChangeStream.isStockOffset(start)
          ? Optional.empty()
          : Optional.of(
              new Range(feed, changes.source(), Position.fromJson(start), Position.fromJson(end)));
    }
    return changes
        .range()
        .map(range -> new Range(feed, changes.source(), range.from(), range.to()));
  }
}
