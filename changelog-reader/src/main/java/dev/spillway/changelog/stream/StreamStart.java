package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.history.Timestamps;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot;

/** Finds where a stream without a checkpoint begins, from the options of either spelling. */
final class StreamStart {
  private static final String MODE = ChangeOptions.SCAN_MODE.name();
  private static final String SNAPSHOT = ChangeOptions.SCAN_SNAPSHOT.name();
  private static final String MILLIS = ChangeOptions.SCAN_MILLIS.name();
  private static final String TIMESTAMP = ChangeOptions.SCAN_TIMESTAMP.name();
  private static final List<String> NOT_FOR_STREAMS =
      List.of(
          "scan.tag-name",
          "scan.version",
          "scan.watermark",
          "scan.bounded.watermark",
          "scan.bucket",
          "scan.file-creation-time-millis",
          "scan.creation-time-millis",
          "incremental-to-auto-tag",
          "incremental-between",
          "incremental-between-timestamp");

  private enum Kind {
    CHANGES,
    ROWS,
    COMPACTED_ROWS
  }

  private final History history;
  private final Kind kind;
  private final Bound bound;

  /** Checks the options without reading the table. */
  StreamStart(SourceTable table, Timestamps times) {
    this.history = new History(table);
    ChangeOptions options = table.options();
    refuseBatchOptions(options);
    String mode = options.get(ChangeOptions.SCAN_MODE);
    Optional<Bound> scan = scanBound(options, mode, times.inJvmZone());
    Optional<Bound> feed = Bound.starting(table, times);
    if (feed.isPresent() && (scan.isPresent() || !mode.equals("default"))) {
      throw ChangeErrors.conflictingOptions("startingVersion' or 'startingTimestamp", MODE);
    }
    Optional<Bound> named = feed.or(() -> scan);
    this.bound = named.orElseGet(Bound.Latest::new);
    this.kind =
        switch (mode) {
          case "default" -> named.isPresent() ? Kind.CHANGES : Kind.ROWS;
          case "latest", "from-snapshot", "from-timestamp" -> Kind.CHANGES;
          case "compacted-full" -> Kind.COMPACTED_ROWS;
          default -> Kind.ROWS;
        };
  }

  /** A full read takes the latest rows that are not past the stream's end. */
  Position position(StreamEnd end) {
    if (kind == Kind.CHANGES) {
      Position position = history.before(bound);
      if (bound instanceof Bound.Time time
          && position.snapshot() == history.latest()
          && time.instant().isAfter(Instant.now())) {
        // An offset cannot stand for a commit that is yet to be made.
        throw history.badRange("no commit was made at or after " + time.instant());
      }
      return position;
    }
    long last = end.lastSnapshot();
    long id = bound instanceof Bound.Version version ? version.id() : last;
    if (id == 0 && !(bound instanceof Bound.Version)) {
      return history.before(Snapshot.FIRST_SNAPSHOT_ID);
    }
    Snapshot snapshot = history.find(id);
    if (snapshot == null) {
      throw history.badRange("version " + id + " has expired or does not exist yet");
    }
    if (id > last) {
      throw history.badRange(
          "the stream starts at version " + id + ", after its end at version " + last);
    }
    return history.at(kind == Kind.ROWS ? snapshot : lastCompaction(snapshot)).withBucketsRead(0);
  }

  private Snapshot lastCompaction(Snapshot latest) {
    Snapshot snapshot = latest;
    while (snapshot != null && snapshot.commitKind() != Snapshot.CommitKind.COMPACT) {
      snapshot = history.find(snapshot.id() - 1);
    }
    return snapshot == null ? latest : snapshot;
  }

  private static Optional<Bound> scanBound(ChangeOptions options, String mode, Timestamps times) {
    Optional<Bound> version = options.find(ChangeOptions.SCAN_SNAPSHOT).map(Bound.Version::new);
    Optional<Bound> time =
        options
            .find(ChangeOptions.SCAN_MILLIS)
            .map(Instant::ofEpochMilli)
            .or(() -> times.of(options, ChangeOptions.SCAN_TIMESTAMP))
            .map(Bound.Time::new);
    if (version.isPresent() && time.isPresent()) {
      throw ChangeErrors.conflictingOptions(SNAPSHOT, options.has(MILLIS) ? MILLIS : TIMESTAMP);
    }
    checkFitsMode(mode, "from-snapshot", SNAPSHOT, version.isPresent());
    checkFitsMode(mode, "from-timestamp", MILLIS, time.isPresent());
    return version.or(() -> time);
  }

  private static void checkFitsMode(String mode, String family, String option, boolean set) {
    if (mode.startsWith(family) && !set) {
      throw ChangeErrors.missingOption("'" + option + "'", "'" + MODE + "'='" + mode + "'");
    }
    if (set && !mode.startsWith(family) && !mode.equals("default")) {
      throw ChangeErrors.conflictingOptions(MODE + "'='" + mode, option);
    }
  }

  private static void refuseBatchOptions(ChangeOptions options) {
    for (String option : NOT_FOR_STREAMS) {
      if (options.has(option)) {
        throw ChangeErrors.misplacedOption(
            option,
            "a stream of changes",
            "Start from 'scan.snapshot-id' or 'startingVersion', or read a range in batch.");
      }
    }
    if (options.netChanges()) {
      throw ChangeErrors.misplacedOption(
          "deduplicationMode", "a stream of changes", "Read 'netChanges' in batch.");
    }
  }
}
