package dev.spillway.changelog;

import dev.spillway.arrow.options.Option;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.utils.TimeUtils;
import org.jspecify.annotations.Nullable;

/**
 * The options of a change read, and their values for one read. Names and words match in any letter
 * case and with spaces around them.
 */
public final class ChangeOptions implements Serializable {
  public static final String PREFIX = "changelog-on-read.";
  public static final String PRODUCER = "changelog-producer";
  public static final String ON_READ = PRODUCER + ".on-read";

  public static final Option<Boolean> ON_READ_FLAG =
      Option.flag(
          ON_READ,
          false,
          "The table's changelog is rebuilt on read. `changelog-producer=on-read` is stored as this.");
  public static final Option<Boolean> READ_CHANGELOG =
      Option.flag("read.changelog", false, "Gives changes with `rowkind` as the first column.");
  public static final Option<Boolean> READ_CHANGE_FEED =
      Option.flag(
          "readChangeFeed", false, "Gives changes with `_change_type`, their version and time.");

  public static final Option<String> STARTING_VERSION =
      text("startingVersion", "The first snapshot id, a tag to start after, or `latest`.");
  public static final Option<String> ENDING_VERSION =
      text("endingVersion", "The last snapshot id, a tag or `latest`.");
  public static final Option<String> STARTING_TIMESTAMP =
      text("startingTimestamp", "Starts with the first commit at or after this time.");
  public static final Option<String> ENDING_TIMESTAMP =
      text("endingTimestamp", "Ends with the last commit at or before this time.");
  public static final Option<String> DEDUPLICATION =
      Option.choice(
          "deduplicationMode",
          "In batch, `netChanges` gives at most one change per key.",
          "dropCarryovers",
          "none",
          "netChanges");

  public static final Option<String> SCAN_MODE =
      Option.choice(
          "scan.mode",
          "Where a stream without a checkpoint starts.",
          "default",
          "latest-full",
          "full",
          "latest",
          "compacted-full",
          "from-snapshot",
          "from-snapshot-full",
          "from-timestamp");
  public static final Option<Long> SCAN_SNAPSHOT =
      number("scan.snapshot-id", null, 0, "The snapshot that a stream starts with.");
  public static final Option<Long> SCAN_MILLIS =
      number("scan.timestamp-millis", null, 0, "The epoch time that a stream starts at.");
  public static final Option<String> SCAN_TIMESTAMP =
      text("scan.timestamp", "The time that a stream starts at, in the JVM's time zone.");

  public static final Option<Long> MAX_FILES =
      number("read.stream.maxFilesPerTrigger", null, 1, "Changed buckets that fill a micro-batch.");
  public static final Option<Long> MAX_ROWS =
      number("read.stream.maxRowsPerTrigger", null, 1, "Stored rows that fill a micro-batch.");
  public static final Option<Long> MAX_BYTES =
      number("read.stream.maxBytesPerTrigger", null, 1, "Stored bytes that fill a micro-batch.");
  public static final Option<Long> MIN_ROWS =
      number("read.stream.minRowsPerTrigger", null, 0, "Stored rows that a micro-batch waits for.");
  public static final Option<Long> MAX_DELAY =
      number("read.stream.maxTriggerDelayMs", null, 0, "How long it waits for them at most.");
  public static final Option<Duration> SNAPSHOT_DELAY =
      duration("streaming.read.snapshot.delay", "0 s", "Younger snapshots are left for later.");
  public static final Option<String> CONSUMER_ID =
      text("consumer-id", "Keeps the snapshots that a stream still needs from expiry.");
  public static final Option<Boolean> IGNORE_PROGRESS =
      Option.flag(
          "consumer.ignore-progress",
          false,
          "A stream without a checkpoint does not resume from its `consumer-id`.");
  public static final Option<String> ON_ADDED_COLUMN =
      Option.choice(
          PREFIX + "on-added-column",
          "`stop` ends a stream when the table gains a column, before a value of it is missed.",
          "continue",
          "stop");

  private static final Option<String> DIFF_COMPACTIONS =
      Option.choice(
          PREFIX + "diff-compactions",
          "`always` also reads the compactions that should have changed no row.",
          "auto",
          "always");
  private static final Option<Long> MAX_STATES =
      number(
          PREFIX + "lookup-state.max-size",
          "1024",
          1,
          "How many buckets an executor keeps in its lookup cache.");
  private static final Option<Long> CACHE_MEMORY =
      bytes(
          "lookup.cache-max-memory-size",
          "256 mb",
          "The cache's bytes on the heap. Unless set, it is at most an eighth of the heap.");
  private static final Option<Long> CACHE_DISK =
      bytes("lookup.cache-max-disk-size", "10 gb", "The cache's bytes on local disk.");
  private static final Option<Duration> CACHE_RETENTION =
      duration("lookup.cache-file-retention", "1 h", "How long an unused bucket stays cached.");

  /** Every option, in the order of the manual. */
  public static final List<Option<?>> ALL =
      List.of(
          ON_READ_FLAG,
          READ_CHANGELOG,
          READ_CHANGE_FEED,
          STARTING_VERSION,
          ENDING_VERSION,
          STARTING_TIMESTAMP,
          ENDING_TIMESTAMP,
          DEDUPLICATION,
          SCAN_MODE,
          SCAN_SNAPSHOT,
          SCAN_MILLIS,
          SCAN_TIMESTAMP,
          MAX_FILES,
          MAX_ROWS,
          MAX_BYTES,
          MIN_ROWS,
          MAX_DELAY,
          SNAPSHOT_DELAY,
          CONSUMER_ID,
          IGNORE_PROGRESS,
          ON_ADDED_COLUMN,
          DIFF_COMPACTIONS,
          MAX_STATES,
          CACHE_MEMORY,
          CACHE_DISK,
          CACHE_RETENTION);

  /** Second names, which jobs written for Delta Lake use. */
  public static final Map<String, Option<?>> ALIASES =
      Map.of(
          "readChangeData", READ_CHANGE_FEED,
          "maxFilesPerTrigger", MAX_FILES,
          "maxRowsPerTrigger", MAX_ROWS,
          "maxBytesPerTrigger", MAX_BYTES);

  private static final Map<String, String> NAMES_BY_ALIAS =
      ALIASES.entrySet().stream()
          .collect(
              Collectors.toMap(
                  alias -> Option.normalize(alias.getKey()),
                  alias -> Option.normalize(alias.getValue().name())));

  private static final long serialVersionUID = 1L;

  private final Map<String, String> values = new HashMap<>();

  /** Where both maps have an option, {@code overrides} wins. */
  public ChangeOptions(Map<String, String> base, Map<String, String> overrides) {
    base.forEach(this::put);
    overrides.forEach(this::put);
  }

  public ChangeOptions(Map<String, String> options) {
    this(options, Map.of());
  }

  /** The one form of a name, in whichever spelling it was given. */
  public static String normalize(String key) {
    String name = Option.normalize(key);
    return NAMES_BY_ALIAS.getOrDefault(name, name);
  }

  /** The given value, or else the default if the option has one. */
  public <T> Optional<T> find(Option<T> option) {
    return option.in(
        values,
        unused ->
            ChangeErrors.badOption(
                option.name(), text(option.name()).orElse(""), option.accepts()));
  }

  /** The value of an option that has a default. */
  public <T> T get(Option<T> option) {
    return find(option).orElseThrow();
  }

  public boolean has(Option<?> option) {
    return has(option.name());
  }

  /** Fails on an unknown key under the reader's prefix. */
  public void checkKeys() {
    List<String> known = prefixed().map(Option::name).toList();
    for (String key : values.keySet()) {
      if (key.startsWith(PREFIX) && !known.contains(key)) {
        throw ChangeErrors.unknownOption(key, known);
      }
    }
  }

  /** Fails on an unknown key or a bad value among the options that only Spillway reads. */
  public void validate() {
    checkKeys();
    prefixed().forEach(this::get);
    onRead();
    cacheLimits();
  }

  public boolean onRead() {
    return get(ON_READ_FLAG) || producer().equals("on-read");
  }

  public String producer() {
    return word(PRODUCER, "none");
  }

  /** Unchanged rows are never emitted, so the other two modes mean the same. */
  public boolean netChanges() {
    return get(DEDUPLICATION).equals("netChanges");
  }

  public boolean diffsEveryCompaction() {
    return get(DIFF_COMPACTIONS).equals("always");
  }

  /** The bounds on this JVM's lookup state. */
  public CacheLimits cacheLimits() {
    long ceiling = has(CACHE_MEMORY) ? Long.MAX_VALUE : Runtime.getRuntime().maxMemory() / 8;
    return new CacheLimits(
        get(MAX_STATES),
        Math.min(get(CACHE_MEMORY), ceiling),
        get(CACHE_DISK),
        get(CACHE_RETENTION));
  }

  Map<String, String> asMap() {
    return Map.copyOf(values);
  }

  /** This and the methods below are for Paimon's other options, which a read only inspects. */
  public boolean has(String key) {
    return values.containsKey(normalize(key));
  }

  public Optional<String> text(String key) {
    return Optional.ofNullable(values.get(normalize(key)));
  }

  public String word(String key, String fallback) {
    return text(key).map(Option::normalize).orElse(fallback);
  }

  public boolean flag(String key) {
    return get(Option.flag(key, false, ""));
  }

  private static Stream<Option<?>> prefixed() {
    return ALL.stream().filter(option -> option.name().startsWith(PREFIX));
  }

  private static Option<String> text(String name, String meaning) {
    return new Option<>(name, null, meaning, "any text", Function.identity());
  }

  private static Option<Long> number(
      String name, @Nullable String byDefault, long minimum, String meaning) {
    return new Option<>(
        name,
        byDefault,
        meaning,
        "a whole number of at least " + minimum,
        text -> {
          long number = Long.parseLong(text);
          if (number < minimum) {
            throw new IllegalArgumentException(text);
          }
          return number;
        });
  }

  private static Option<Long> bytes(String name, String byDefault, String meaning) {
    return new Option<>(
        name, byDefault, meaning, "a size such as '256 mb'", MemorySize::parseBytes);
  }

  private static Option<Duration> duration(String name, String byDefault, String meaning) {
    return new Option<>(
        name, byDefault, meaning, "a duration such as '30 s' or '1 h'", TimeUtils::parseDuration);
  }

  private void put(String key, @Nullable String value) {
    if (value != null) {
      values.put(normalize(key), value.strip());
    }
  }
}
