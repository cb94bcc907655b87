package dev.spillway.spark.settings;

import dev.spillway.arrow.options.Option;
import java.util.List;
import org.apache.paimon.utils.Preconditions;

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
}
