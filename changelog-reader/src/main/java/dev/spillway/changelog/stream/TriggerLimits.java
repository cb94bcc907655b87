package dev.spillway.changelog.stream;

import static dev.spillway.changelog.ChangeOptions.MAX_BYTES;
import static dev.spillway.changelog.ChangeOptions.MAX_DELAY;
import static dev.spillway.changelog.ChangeOptions.MAX_FILES;
import static dev.spillway.changelog.ChangeOptions.MAX_ROWS;
import static dev.spillway.changelog.ChangeOptions.MIN_ROWS;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import java.util.Map;

/** Paimon's {@code read.stream.*} options. They count stored rows, and buckets for files. */
record TriggerLimits(Volume maximum, long minRows, long maxDelayMillis) {
  static final TriggerLimits NONE = of(new ChangeOptions(Map.of()));

  static TriggerLimits of(ChangeOptions options) {
    if (options.has(MIN_ROWS) != options.has(MAX_DELAY)) {
      String rows = "'" + MIN_ROWS.name() + "'";
      String delay = "'" + MAX_DELAY.name() + "'";
      throw options.has(MIN_ROWS)
          ? ChangeErrors.missingOption(delay, rows)
          : ChangeErrors.missingOption(rows, delay);
    }
    return new TriggerLimits(
        new Volume(
            options.find(MAX_FILES).orElse(Long.MAX_VALUE),
            options.find(MAX_ROWS).orElse(Long.MAX_VALUE),
            options.find(MAX_BYTES).orElse(Long.MAX_VALUE)),
        options.find(MIN_ROWS).orElse(0L),
        options.find(MAX_DELAY).orElse(0L));
  }

  boolean isFull(Volume taken) {
    return taken.buckets() >= maximum.buckets()
        || taken.rows() >= maximum.rows()
        || taken.bytes() >= maximum.bytes();
  }

  boolean isWorthWaitingAfter(Volume taken) {
    return taken.rows() < minRows && !isFull(taken);
  }
}
