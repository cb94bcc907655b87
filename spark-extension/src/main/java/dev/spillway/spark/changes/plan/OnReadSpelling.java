package dev.spillway.spark.changes.plan;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeOptions;
import java.util.LinkedHashMap;
import java.util.Map;

/** Rewrites {@code changelog-producer=on-read}, which released Paimon refuses to load. */
final class OnReadSpelling {
  private OnReadSpelling() {}

  /** Read options with the value replaced by the flag. The table's own producer is left to show. */
  static Map<String, String> forRead(Map<String, String> options) {
    Map<String, String> respelled = new LinkedHashMap<>(options);
    if (new ChangeOptions(options).producer().equals("on-read")) {
      remove(respelled, ChangeOptions.PRODUCER);
      remove(respelled, ChangeOptions.ON_READ);
      respelled.put(ChangeOptions.ON_READ, "true");
    }
    // Paimon parses this one before any rule sees the table, and allows no spaces.
    respelled.replaceAll(
        (key, value) -> is(key, ChangeOptions.READ_CHANGELOG.name()) ? value.strip() : value);
    return respelled;
  }

  /** Table properties as they are stored, with the reader's keys in their one spelling. */
  static Map<String, String> forStorage(Map<String, String> properties) {
    Map<String, String> stored = new LinkedHashMap<>();
    forRead(properties)
        .forEach(
            (key, value) -> {
              if (isReaderKey(key)) {
                stored.put(ChangeOptions.normalize(key), Option.normalize(value));
              } else {
                stored.put(key, value);
              }
            });
    if (new ChangeOptions(properties).producer().equals("on-read")) {
      stored.put(ChangeOptions.PRODUCER, "none");
    }
    return stored;
  }

  static boolean isReaderKey(String key) {
    return is(key, ChangeOptions.ON_READ)
        || ChangeOptions.normalize(key).startsWith(ChangeOptions.PREFIX);
  }

  /** Removes those keys, and the producer if it is on-read. */
  static void removeReaderKeys(Map<String, String> options) {
    if (new ChangeOptions(options).producer().equals("on-read")) {
      remove(options, ChangeOptions.PRODUCER);
    }
    options.keySet().removeIf(OnReadSpelling::isReaderKey);
  }

  static boolean is(String key, String name) {
    return ChangeOptions.normalize(key).equals(name);
  }

  static void remove(Map<String, String> options, String name) {
    options.keySet().removeIf(key -> is(key, name));
  }
}
