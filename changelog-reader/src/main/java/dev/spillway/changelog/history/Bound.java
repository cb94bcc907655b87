package dev.spillway.changelog.history;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import java.time.Instant;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.tag.TagPeriodHandler;
import org.slf4j.LoggerFactory;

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

  static Optional<Bound> starting(ChangeOptions options, Timestamps times) {
    return of(options, ChangeOptions.STARTING_VERSION, ChangeOptions.STARTING_TIMESTAMP, times);
  }

  static Optional<Bound> ending(ChangeOptions options, Timestamps times) {
    return of(options, ChangeOptions.ENDING_VERSION, ChangeOptions.ENDING_TIMESTAMP, times);
  }

  /** The meaning of free text: a tag if there is one of that name, else a version or a time. */
  static Bound fromText(SourceTable table, String text, Timestamps times) {
    if (new History(table).findTag(text).isPresent()) {
      return new Tagged(text);
    }
    Bound named = fromVersionText(text.strip());
    Optional<Instant> time = named instanceof Tagged ? times.parse(text.strip()) : Optional.empty();
    if (time.isEmpty()) {
      return named;
    }
    CoreOptions options = table.paimon().coreOptions();
    if (options.tagCreationMode() != CoreOptions.TagCreationMode.NONE
        && TagPeriodHandler.create(options).isAutoTag(text)) {
      LoggerFactory.getLogger(Bound.class)
          .warn(
              "{} names its automatic tags like '{}', but has no such tag, so this is read as the"
                  + " time {}. The tag would stand for the end of its period. Write a TIMESTAMP to"
                  + " mean the time.",
              table.name(),
              text,
              time.get());
    }
    return new Time(time.get());
  }

  private static Optional<Bound> of(
      ChangeOptions options, Option<String> version, Option<String> time, Timestamps times) {
    if (options.has(version) && options.has(time)) {
      throw ChangeErrors.conflictingOptions(version.name(), time.name());
    }
    return options
        .find(version)
        .map(Bound::fromVersionText)
        .or(() -> times.of(options, time).map(Time::new));
  }

  private static Bound fromVersionText(String text) {
    if (text.matches("-?[0-9]{1,18}")) {
      return new Version(Long.parseLong(text));
    }
    return text.equalsIgnoreCase("latest") ? new Latest() : new Tagged(text);
  }
}
