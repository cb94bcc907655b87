package dev.spillway.spark.changes.plan;

import static dev.spillway.changelog.ChangeOptions.DEDUPLICATION;
import static dev.spillway.changelog.ChangeOptions.ENDING_TIMESTAMP;
import static dev.spillway.changelog.ChangeOptions.ENDING_VERSION;
import static dev.spillway.changelog.ChangeOptions.ON_READ_FLAG;
import static dev.spillway.changelog.ChangeOptions.READ_CHANGELOG;
import static dev.spillway.changelog.ChangeOptions.READ_CHANGE_FEED;
import static dev.spillway.changelog.ChangeOptions.STARTING_TIMESTAMP;
import static dev.spillway.changelog.ChangeOptions.STARTING_VERSION;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.unsafe.types.UTF8String;

/** Refuses the change options that Paimon would ignore, and so answer with other rows. */
final class MistakenOptions {
  private static final int MAX_TYPOS = 2;

  private static final List<Option<?>> RANGE =
      List.of(STARTING_VERSION, ENDING_VERSION, STARTING_TIMESTAMP, ENDING_TIMESTAMP);

  /** What other formats and engines call an option, as {@link #letters} gives it. */
  private static final Map<String, Option<?>> FOREIGN =
      Map.ofEntries(
          Map.entry("startversion", STARTING_VERSION),
          Map.entry("fromversion", STARTING_VERSION),
          Map.entry("startsnapshotid", STARTING_VERSION),
          Map.entry("startingsnapshotid", STARTING_VERSION),
          Map.entry("endversion", ENDING_VERSION),
          Map.entry("toversion", ENDING_VERSION),
          Map.entry("endsnapshotid", ENDING_VERSION),
          Map.entry("endingsnapshotid", ENDING_VERSION),
          Map.entry("starttimestamp", STARTING_TIMESTAMP),
          Map.entry("startingtime", STARTING_TIMESTAMP),
          Map.entry("streamfromtimestamp", STARTING_TIMESTAMP),
          Map.entry("endtimestamp", ENDING_TIMESTAMP),
          Map.entry("endingtime", ENDING_TIMESTAMP),
          Map.entry("net", DEDUPLICATION),
          Map.entry("netchanges", DEDUPLICATION),
          Map.entry("deduplication", DEDUPLICATION),
          Map.entry("readchanges", READ_CHANGE_FEED),
          Map.entry("changefeed", READ_CHANGE_FEED),
          Map.entry("readchangedata", READ_CHANGE_FEED),
          Map.entry("readchangedatafeed", READ_CHANGE_FEED),
          Map.entry("onread", ON_READ_FLAG),
          Map.entry("changelogonread", ON_READ_FLAG));

  private MistakenOptions() {}

  static boolean hasRange(ChangeOptions options) {
    return RANGE.stream().anyMatch(options::has);
  }

  /** Fails on a read option that is nearly the name of a change option. */
  static void checkSpelling(Map<String, String> readOptions) {
    checkOwnNames(new ChangeOptions(readOptions));
    for (String key : readOptions.keySet()) {
      intended(key).ifPresent(option -> refuse(key, option));
    }
  }

  /** The same for a table's properties. Those may be anything, so only a few names count. */
  static void checkProperties(Map<String, String> properties) {
    checkOwnNames(new ChangeOptions(properties));
    for (String key : properties.keySet()) {
      if (letters(key).startsWith("changelog")) {
        intended(key).ifPresent(option -> refuse(key, option));
      }
    }
  }

  /** Fails on the options of a change read, for a read that is none. */
  static void checkNoneIgnored(ChangeOptions given, boolean streaming) {
    if (given.has(READ_CHANGE_FEED)) {
      // It is false: the job has chosen the table's rows, whatever else it passes.
      return;
    }
    String remedy =
        streaming
            ? "Add 'readChangeFeed'='true', or start Paimon's own stream with 'scan.snapshot-id'"
                + " or 'scan.timestamp'."
            : "Add 'readChangeFeed'='true' to read changes, or remove it to read the table's rows.";
    Stream.concat(RANGE.stream(), Stream.of(DEDUPLICATION))
        .filter(given::has)
        .findFirst()
        .ifPresent(
            option -> {
              throw ChangeErrors.misplacedOption(
                  option.name(), "a read without 'readChangeFeed'", remedy);
            });
  }

  /** Fails on a batch of changes that expects its snapshots to be kept. */
  static void checkNoConsumer(ChangeOptions given) {
    if (given.has(ChangeOptions.CONSUMER_ID)) {
      throw ChangeErrors.misplacedOption(
          ChangeOptions.CONSUMER_ID.name(),
          "a batch of changes, for which it would keep nothing from expiry",
          "Remove it, and tag the last version that you have read. Or stream with Trigger.AvailableNow.");
    }
  }

  private static void checkOwnNames(ChangeOptions options) {
    options.checkKeys();
    String producer = options.producer();
    if (!producer.equals("on-read") && letters(producer).equals("onread")) {
      throw ChangeErrors.badOption(ChangeOptions.PRODUCER, producer, "'on-read', with a hyphen");
    }
  }

  private static Optional<Option<?>> intended(String key) {
    if (ChangeOptions.ALL.stream()
        .anyMatch(option -> option.isNamed(ChangeOptions.normalize(key)))) {
      return Optional.empty();
    }
    String letters = letters(key);
    Stream<Option<?>> choosingRows =
        Stream.concat(
            RANGE.stream(),
            Stream.of(READ_CHANGE_FEED, READ_CHANGELOG, DEDUPLICATION, ON_READ_FLAG));
    Optional<Option<?>> foreign = Optional.ofNullable(FOREIGN.get(letters));
    return foreign
        .or(
            () ->
                choosingRows
                    .filter(option -> typos(letters, option) <= MAX_TYPOS)
                    .min(Comparator.comparingInt(option -> typos(letters, option))))
        .or(
            () ->
                ChangeOptions.ALL.stream()
                    .filter(option -> option.name().startsWith(ChangeOptions.PREFIX))
                    .filter(option -> typos(letters, option) <= MAX_TYPOS)
                    .findFirst());
  }

  private static void refuse(String key, Option<?> intended) {
    String value = intended.equals(DEDUPLICATION) ? "='netChanges'" : "";
    throw ChangeErrors.misspelledOption(key, "'" + intended.name() + "'" + value);
  }

  private static int typos(String letters, Option<?> option) {
    return UTF8String.fromString(letters)
        .levenshteinDistance(UTF8String.fromString(letters(option.name())));
  }

  private static String letters(String key) {
    return Option.normalize(key).replaceAll("[^a-z]", "");
  }
}
