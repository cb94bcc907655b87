package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.history.Timestamps;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The point that a stream delivers nothing past: {@code endingVersion} or its timestamp. */
final class StreamEnd {
  private final History history;
  private final long version;
  private final @Nullable Instant time;

  StreamEnd(SourceTable table, Timestamps times) {
    this.history = new History(table);
    Bound end = Bound.ending(table, times).orElseGet(Bound.Latest::new);
    this.time = end instanceof Bound.Time last ? last.instant() : null;
    if (end instanceof Bound.Tagged tag) {
      this.version = history.requireTag(tag.name()).id();
    } else {
      this.version = end instanceof Bound.Version last ? last.id() : Long.MAX_VALUE;
    }
    Optional<Bound> start = Bound.starting(table, times);
    if (version < 0) {
      throw ChangeErrors.badOption(
          ChangeOptions.ENDING_VERSION.name(), Long.toString(version), "a snapshot id or a tag");
    }
    if (start.filter(this::isBefore).isPresent()) {
      throw history.badRange("the stream starts after its end");
    }
  }

  /** The newest snapshot that is not past the end, or 0. */
  long lastSnapshot() {
    return time == null ? Math.min(version, history.latest()) : history.lastAtOrBefore(time);
  }

  /** The same among the snapshots after {@code read}, or else that one. */
  long lastAfter(long read, long latest) {
    return time == null
        ? Math.max(read, Math.min(version, latest))
        : history.lastAtOrBefore(time, read, latest);
  }

  /** Whether nothing is left to deliver, whatever becomes of the table. */
  boolean isReachedAt(Position position) {
    return position.snapshot() >= version && !position.loading();
  }

  private boolean isBefore(Bound start) {
    return (start instanceof Bound.Version first && first.id() > version)
        || (start instanceof Bound.Time at && time != null && at.instant().isAfter(time));
  }
}
