package dev.spillway.changelog.history;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.plan.BatchRange;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;

/** One end of a range of changes, as a user names it. */
public sealed interface Bound {
  /** A snapshot, whose own changes are in the range. */
  record Version(long id) implements Bound {}

  /** A tagged state of the table. A range that starts here holds the changes after the tag. */
  record Tagged(String name) implements Bound {}

  /** A time. Commits made at exactly this time are in the range. */
  record Time(Instant instant) implements Bound {}

  /** The newest state. A range that starts here holds only later changes. */
  record Latest() implements Bound {}

  /** The bound in a pair of options such as {@code startingVersion}, {@code startingTimestamp}. */
  static Optional<Bound> fromOptions(ChangeOptions options, String prefix, ZoneId zone) {
    String version = prefix + "Version";
    String timestamp = prefix + "Timestamp";
    if (options.has(version) && options.has(timestamp)) {
      throw ChangeErrors.conflictingOptions(version, timestamp);
    }
    return options
        .text(version)
        .map(Bound::fromVersionText)
        .or(() -> options.instant(timestamp, zone).map(Time::new));
  }

  /** The meaning of free text: a tag if there is one of that name, else a timestamp or version. */
  static Bound fromText(SourceTable table, String text, ZoneId zone) {
    if (BatchRange.findTag(table, text).isPresent()) {
      return new Tagged(text);
    }
    try {
      return new Time(ChangeOptions.parseInstant(text.strip(), zone));
    } catch (DateTimeException e) {
      return fromVersionText(text.strip());
    }
  }

  private static Bound fromVersionText(String text) {
    if (text.matches("-?[0-9]{1,18}")) {
      return new Version(Long.parseLong(text));
    }
    return text.equalsIgnoreCase("latest") ? new Latest() : new Tagged(text);
  }
}
