package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.plan.BatchRange;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot;

/** Finds where a stream without a checkpoint begins, from the options of either spelling. */
public final class StreamStart {
  private static final String MODE = "scan.mode";
  private static final String SNAPSHOT = "scan.snapshot-id";
  private static final String MILLIS = "scan.timestamp-millis";
  private static final String TIMESTAMP = "scan.timestamp";
  private static final List<String> NOT_FOR_STREAMS =
      List.of(
          "endingVersion",
          "endingTimestamp",
          "scan.tag-name",
          "scan.version",
          "scan.watermark",
          "scan.bounded.watermark",
          "scan.bucket",
          "scan.file-creation-time-millis",
          "scan.creation-time-millis",
          "incremental-between",
          "incremental-between-timestamp");

  private enum Kind {
    CHANGES,
    ROWS,
    COMPACTED_ROWS
  }

  private final SourceTable table;
  private final History history;
  private final Kind kind;
  private final Bound bound;

  /** Checks the options without reading the table. */
  StreamStart(SourceTable table, ZoneId zone) {
    this.table = table;
    this.history = new History(table);
    ChangeOptions options = table.options();
    refuseBatchOptions(options);
    String mode =
        options.choice(
            MODE,
            "default",
            "latest-full",
            "full",
            "latest",
            "compacted-full",
            "from-snapshot",
            "from-snapshot-full",
            "from-timestamp");
    Optional<Bound> scan = scanBound(options, mode);
    Optional<Bound> feed = Bound.fromOptions(options, "starting", zone);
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

  Position position() {
    long latest = history.latest();
    if (kind == Kind.CHANGES) {
      return resolve(table, history, bound, latest + 1);
    }
    if (bound instanceof Bound.Version version) {
      Snapshot snapshot = history.find(version.id());
      if (snapshot == null) {
        throw history.badRange("version " + version.id() + " has expired or does not exist yet");
      }
      return history.at(snapshot).withBucketsRead(0);
    }
    if (latest == 0) {
      return history.before(Snapshot.FIRST_SNAPSHOT_ID);
    }
    Snapshot snapshot = history.require(latest);
    return history.at(kind == Kind.ROWS ? snapshot : lastCompaction(snapshot)).withBucketsRead(0);
  }

  /** The position just before the first change of a range, which may begin at {@code highest}. */
  public static Position resolve(SourceTable table, History history, Bound start, long highest) {
    if (start instanceof Bound.Tagged tag) {
      return history.at(BatchRange.requireTag(table, tag.name()));
    }
    if (start instanceof Bound.Version version) {
      // Version 0 is the empty table: users of other formats write it for "from the beginning".
      long id = version.id() == 0 ? Snapshot.FIRST_SNAPSHOT_ID : version.id();
      if (id < 0 || id > highest) {
        throw history.badRange("the range starts at version " + id + ", which does not exist");
      }
      return history.before(id);
    }
    if (start instanceof Bound.Time time) {
      long id = history.firstAtOrAfter(time.instant());
      boolean future = id > history.latest() && time.instant().isAfter(Instant.now());
      if (id > highest || future) {
        throw history.badRange("no commit was made at or after " + time.instant());
      }
      return history.before(id);
    }
    return history.before(history.latest() + 1);
  }

  private Snapshot lastCompaction(Snapshot latest) {
    Snapshot snapshot = latest;
    while (snapshot != null && snapshot.commitKind() != Snapshot.CommitKind.COMPACT) {
      snapshot = history.find(snapshot.id() - 1);
    }
    return snapshot == null ? latest : snapshot;
  }

  private static Optional<Bound> scanBound(ChangeOptions options, String mode) {
    Optional<Bound> version = options.number(SNAPSHOT, 0).map(Bound.Version::new);
    Optional<Bound> time =
        options
            .number(MILLIS, 0)
            .map(Instant::ofEpochMilli)
            .or(() -> options.instant(TIMESTAMP, ZoneId.systemDefault()))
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
    if (BatchRange.wantsNetChanges(options)) {
      throw ChangeErrors.misplacedOption(
          "deduplicationMode", "a stream of changes", "Read 'netChanges' in batch.");
    }
  }
}
