package dev.spillway.changelog.history;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Reads times from text: as the engine casts them, or in ISO 8601 as Java prints it. Spark's cast
 * lacks two of Java's forms, an offset straight after the minutes and a region in brackets.
 *
 * @param zone applies where the text names none
 */
public record Timestamps(ZoneId zone, BiFunction<String, ZoneId, Optional<Instant>> cast) {
  public Optional<Instant> parse(String text) {
    return cast.apply(text, zone).or(() -> iso(text));
  }

  /** The time in an option, if that is set. */
  public Optional<Instant> of(ChangeOptions options, Option<String> option) {
    String accepted = "a timestamp such as '2026-01-31 08:00:00'";
    return options
        .find(option)
        .map(
            text ->
                parse(text)
                    .orElseThrow(() -> ChangeErrors.badOption(option.name(), text, accepted)));
  }

  /** For Paimon's own options, which ignore the session's time zone. */
  public Timestamps inJvmZone() {
    return new Timestamps(ZoneId.systemDefault(), cast);
  }

  private Optional<Instant> iso(String text) {
    try {
      var parsed =
          DateTimeFormatter.ISO_DATE_TIME.parseBest(
              text.replace(' ', 'T'), ZonedDateTime::from, LocalDateTime::from);
      return Optional.of(
          parsed instanceof LocalDateTime local
              ? local.atZone(zone).toInstant()
              : Instant.from(parsed));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }
}
