package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.split.BucketFile;
import java.util.stream.Stream;

/** Paimon's {@code read.stream.*} options. They count stored rows, and splits for files. */
record TriggerLimits(
    long maxSplits, long maxRows, long maxBytes, long minRows, long maxDelayMillis) {
  static final TriggerLimits NONE =
      new TriggerLimits(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE, 0, 0);

  private static final String MIN_ROWS = "read.stream.minRowsPerTrigger";
  private static final String MAX_DELAY = "read.stream.maxTriggerDelayMs";

  static TriggerLimits of(ChangeOptions options) {
    if (options.has(MIN_ROWS) != options.has(MAX_DELAY)) {
      throw options.has(MIN_ROWS)
          ? ChangeErrors.missingOption("'" + MAX_DELAY + "'", "'" + MIN_ROWS + "'")
          : ChangeErrors.missingOption("'" + MIN_ROWS + "'", "'" + MAX_DELAY + "'");
    }
    return new TriggerLimits(
        options.number("read.stream.maxFilesPerTrigger", 1).orElse(Long.MAX_VALUE),
        options.number("read.stream.maxRowsPerTrigger", 1).orElse(Long.MAX_VALUE),
        options.number("read.stream.maxBytesPerTrigger", 1).orElse(Long.MAX_VALUE),
        options.number(MIN_ROWS, 0).orElse(0L),
        options.number(MAX_DELAY, 0).orElse(0L));
  }

  /** What one micro-batch has taken so far. */
  static final class Tally {
    private final TriggerLimits limits;
    private long splits;
    private long rows;
    private long bytes;

    Tally(TriggerLimits limits) {
      this.limits = limits;
    }

    void addSplit(Stream<BucketFile> files) {
      splits++;
      files.forEach(
          file -> {
            rows += file.meta().rowCount();
            bytes += file.meta().fileSize();
          });
    }

    boolean full() {
      return splits >= limits.maxSplits || rows >= limits.maxRows || bytes >= limits.maxBytes;
    }

    boolean worthWaitingForMore() {
      return rows < limits.minRows && !full();
    }
  }
}
