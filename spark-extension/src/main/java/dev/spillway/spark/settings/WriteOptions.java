package dev.spillway.spark.settings;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.options.Option;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.paimon.utils.Preconditions;
import org.apache.paimon.utils.TimeUtils;
import org.apache.spark.unsafe.types.UTF8String;

/** The options that Spillway adds to a write. */
public final class WriteOptions {
  public static final Option<String> TXN_APP_ID =
      new Option<>(
          "txnAppId",
          null,
          "Names the application that makes an idempotent write. It needs `txnVersion`.",
          "a text that is not empty",
          text -> {
            Preconditions.checkArgument(!text.isEmpty());
            return text;
          });
  public static final Option<Long> TXN_VERSION =
      new Option<>(
          "txnVersion",
          null,
          "The write does nothing if its application has committed this version or a later one.",
          "a whole number from 0",
          text -> {
            long version = Long.parseLong(text);
            Preconditions.checkArgument(version >= 0);
            return version;
          });

  public static final Option<Boolean> CHECK_QUERY =
      Option.flag(
          "checkQuery", true, "`false` runs a query over changes that cannot be proved right.");

  public static final Option<Boolean> RESYNC =
      Option.flag(
          "resync",
          false,
          "If a stream cannot go on from the version that its target holds, it replaces the target's rows from a full read.");

  public static final Option<Duration> LATE_EVENT_RETENTION =
      new Option<>(
          "lateEventRetention",
          "7 d",
          "How long the keys and versions of your own events are kept, so that late ones lose. With `0`, versions count only within a batch.",
          "a duration such as '12 h' or '30 d'",
          TimeUtils::parseDuration);

  public static final List<Option<?>> ALL =
      List.of(TXN_APP_ID, TXN_VERSION, CHECK_QUERY, RESYNC, LATE_EVENT_RETENTION);

  private WriteOptions() {}

  /** The value of an option that has a default. */
  public static <T> T get(Option<T> option, Map<String, String> options) {
    return option
        .in(options, problem -> new SpillwayException("The write option " + problem))
        .orElseThrow();
  }

  /**
   * Fails on a key that is nearly the name of one of these. Paimon would ignore it. Also on a bad
   * value.
   */
  public static void checkSpelling(Map<String, String> options) {
    ALL.stream()
        .filter(option -> option.byDefault() != null)
        .forEach(option -> get(option, options));
    for (String key : options.keySet()) {
      for (Option<?> option : ALL) {
        if (!option.isNamed(key) && isNearMiss(letters(key), letters(option.name()))) {
          throw new SpillwayException(
              "Unknown write option '%s', which would have no effect. Use '%s' instead, or remove it."
                  .formatted(key, option.name()));
        }
      }
    }
  }

  private static boolean isNearMiss(String key, String name) {
    String bare = key.replaceFirst("^(spark)?(spillway|paimon|delta)?(write)?", "");
    int typos =
        UTF8String.fromString(bare.replace("transaction", "txn").replace("application", "app"))
            .levenshteinDistance(UTF8String.fromString(name));
    // A short name is near many words that mean something else.
    return typos <= name.length() / 4;
  }

  private static String letters(String key) {
    return Option.normalize(key).replaceAll("[^a-z]", "");
  }
}
