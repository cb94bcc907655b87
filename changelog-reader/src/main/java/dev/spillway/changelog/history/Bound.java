package dev.spillway.changelog.history;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.tag.TagPeriodHandler;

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

  static Optional<Bound> starting(SourceTable table, Timestamps times) {
    return of(table, ChangeOptions.STARTING_VERSION, ChangeOptions.STARTING_TIMESTAMP, times);
  }

  static Optional<Bound> ending(SourceTable table, Timestamps times) {
    return of(table, ChangeOptions.ENDING_VERSION, ChangeOptions.ENDING_TIMESTAMP, times);
  }

  /** The meaning of free text: a tag if there is one of that name, else a version or a time. */
  static Bound fromText(SourceTable table, String text, Timestamps times) {
    List<String> tags = new History(table).tagNames();
    if (tags.contains(text)) {
      return new Tagged(text);
    }
    Bound named = fromVersionText(text.strip());
    Optional<Instant> time = named instanceof Tagged ? times.parse(text.strip()) : Optional.empty();
    if (time.isPresent() && isNamedLikeATag(table, tags, text.strip())) {
      throw ChangeErrors.tagOrTime(table.name(), text);
    }
    return time.<Bound>map(Time::new).orElse(named);
  }

  private static Optional<Bound> of(
      SourceTable table, Option<String> version, Option<String> time, Timestamps times) {
    ChangeOptions options = table.options();
    if (options.has(version) && options.has(time)) {
      throw ChangeErrors.conflictingOptions(version.name(), time.name());
    }
    return options
        .find(version)
        .map(text -> fromOption(table, version, text))
        .or(() -> times.of(options, time).map(Time::new));
  }

  /** An option is text even where a job passed a number, so one that is both cannot be told. */
  private static Bound fromOption(SourceTable table, Option<String> option, String text) {
    History history = new History(table);
    List<String> tags = history.tagNames();
    Bound named = fromVersionText(text);
    if (!(named instanceof Version version)) {
      return tags.contains(text) ? new Tagged(text) : named;
    }
    if (version.id() > history.latest() + 1) {
      boolean isDate = text.length() >= "yyyyMMdd".length() && isNamedLikeATag(table, tags, text);
      return isDate || tags.contains(text) ? new Tagged(text) : named;
    }
    if (tags.contains(text)) {
      throw ChangeErrors.tagOrVersion(table.name(), option.name(), text);
    }
    return named;
  }

  private static boolean isNamedLikeATag(SourceTable table, List<String> tags, String text) {
    CoreOptions options = table.paimon().coreOptions();
    String shape = text.replaceAll("[0-9]", "0");
    return tags.stream().anyMatch(tag -> tag.replaceAll("[0-9]", "0").equals(shape))
        || (options.tagCreationMode() != CoreOptions.TagCreationMode.NONE
            && TagPeriodHandler.create(options).isAutoTag(text));
  }

  private static Bound fromVersionText(String text) {
    if (text.matches("-?[0-9]{1,18}")) {
      return new Version(Long.parseLong(text));
    }
    return text.equalsIgnoreCase("latest") ? new Latest() : new Tagged(text);
  }
}
