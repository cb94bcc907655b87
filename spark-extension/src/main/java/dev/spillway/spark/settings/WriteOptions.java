package dev.spillway.spark.settings;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.options.Option;
import java.util.List;
import java.util.Map;
import org.apache.paimon.utils.Preconditions;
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

  public static final List<Option<?>> ALL = List.of(TXN_APP_ID, TXN_VERSION);

  private WriteOptions() {}

  /** Fails on a key that is nearly the name of one of these. Paimon would ignore it. */
  public static void checkSpelling(Map<String, String> options) {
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
