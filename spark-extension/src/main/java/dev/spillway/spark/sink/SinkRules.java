package dev.spillway.spark.sink;

import org.apache.spark.sql.SparkSessionExtensions;

/** Registers the rules for streams, change inputs and idempotent writes. */
public final class SinkRules {
  private SinkRules() {}

  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(TakePathWrites::new);
    extensions.injectPostHocResolutionRule(session -> new CheckWriteOptions());
    extensions.injectPostHocResolutionRule(GuardIdempotentWrites::new);
    extensions.injectPostHocResolutionRule(InstallSink::new);
  }
}
