package dev.spillway.changelog;

import java.io.Serializable;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.utils.TimeUtils;
import org.jspecify.annotations.Nullable;

/** Table properties and read options, matched in any letter case and with spaces around them. */
public final class ChangeOptions implements Serializable {
  public static final String PREFIX = "changelog-on-read.";
  public static final String PRODUCER = "changelog-producer";
  public static final String ON_READ = "changelog-producer.on-read";
  public static final String READ_CHANGELOG = "read.changelog";
  public static final String READ_CHANGE_FEED = "readChangeFeed";

  private static final long serialVersionUID = 1L;

  private static final String MAX_STATES = PREFIX + "lookup-state.max-size";
  private static final String DIFF_COMPACTIONS = PREFIX + "diff-compactions";
  private static final List<String> KNOWN = List.of(MAX_STATES, DIFF_COMPACTIONS);

  private final Map<String, String> values = new HashMap<>();

  /** Where both maps have a key, {@code overrides} wins. */
  public ChangeOptions(Map<String, String> base, Map<String, String> overrides) {
    base.forEach(this::put);
    overrides.forEach(this::put);
  }

  public ChangeOptions(Map<String, String> options) {
    this(options, Map.of());
  }

  /** The form in which names and word values are compared. */
  public static String normalize(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  /** Fails on an unknown key under the reader's prefix. */
  public void checkKeys() {
    for (String key : values.keySet()) {
      if (key.startsWith(PREFIX) && !KNOWN.contains(key)) {
        throw ChangeErrors.unknownOption(key, KNOWN);
      }
    }
  }

  /** Fails on an unknown key or a bad value among the reader's own options. */
  public void validate() {
    checkKeys();
    flag(ON_READ);
    diffsEveryCompaction();
    cacheLimits();
  }

  public boolean onRead() {
    return flag(ON_READ) || producer().equals("on-read");
  }

  public String producer() {
    return word(PRODUCER, "none");
  }

  public boolean diffsEveryCompaction() {
    return choice(DIFF_COMPACTIONS, "auto", "always").equals("always");
  }

  /** The bounds on this JVM's lookup state. Unless set, memory is an eighth of the heap at most. */
  public CacheLimits cacheLimits() {
    long memory = Math.min(256L << 20, Runtime.getRuntime().maxMemory() / 8);
    return new CacheLimits(
        number(MAX_STATES, 1).orElse(1024L),
        bytes("lookup.cache-max-memory-size").orElse(memory),
        bytes("lookup.cache-max-disk-size").orElse(10L << 30),
        duration("lookup.cache-file-retention").orElse(Duration.ofHours(1)));
  }

  Map<String, String> asMap() {
    return Map.copyOf(values);
  }

  public boolean has(String key) {
    return text(key).isPresent();
  }

  public Optional<String> text(String key) {
    return Optional.ofNullable(values.get(normalize(key)));
  }

  public String word(String key, String fallback) {
    return text(key).map(ChangeOptions::normalize).orElse(fallback);
  }

  /** One of the given words, spelled as given. The first is the default. */
  public String choice(String key, String... words) {
    String value = text(key).orElse(words[0]);
    return Arrays.stream(words)
        .filter(value::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(() -> ChangeErrors.badOption(key, value, String.join(" or ", words)));
  }

  public boolean flag(String key) {
    return choice(key, "false", "true").equals("true");
  }

  public Optional<Long> number(String key, long minimum) {
    String accepted = "a whole number of at least " + minimum;
    Optional<Long> number = parsed(key, Long::parseLong, accepted);
    if (number.isPresent() && number.get() < minimum) {
      throw ChangeErrors.badOption(key, number.get().toString(), accepted);
    }
    return number;
  }

  public Optional<Duration> duration(String key) {
    return parsed(key, TimeUtils::parseDuration, "a duration such as '30 s' or '1 h'");
  }

  /** A date or a date and time, in {@code zone} unless it carries an offset of its own. */
  public Optional<Instant> instant(String key, ZoneId zone) {
    return parsed(
        key, text -> parseInstant(text, zone), "a timestamp such as '2026-01-31 08:00:00'");
  }

  /**
   * Parses {@code yyyy-MM-dd}, with an optional time and offset.
   *
   * @throws DateTimeException if the text has another form
   */
  public static Instant parseInstant(String text, ZoneId zone) {
    if (text.length() <= "yyyy-MM-dd".length()) {
      return LocalDate.parse(text).atStartOfDay(zone).toInstant();
    }
    var parsed =
        DateTimeFormatter.ISO_DATE_TIME.parseBest(
            text.replace(' ', 'T'), ZonedDateTime::from, LocalDateTime::from);
    return parsed instanceof LocalDateTime local
        ? local.atZone(zone).toInstant()
        : Instant.from(parsed);
  }

  private Optional<Long> bytes(String key) {
    return parsed(key, MemorySize::parseBytes, "a size such as '256 mb'");
  }

  private <T> Optional<T> parsed(String key, Function<String, T> parser, String accepted) {
    return text(key)
        .map(
            value -> {
              try {
                return parser.apply(value);
              } catch (IllegalArgumentException | DateTimeException e) {
                throw ChangeErrors.badOption(key, value, accepted);
              }
            });
  }

  private void put(String key, @Nullable String value) {
    if (value != null) {
      values.put(normalize(key), value.strip());
    }
  }
}
