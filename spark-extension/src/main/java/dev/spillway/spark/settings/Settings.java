package dev.spillway.spark.settings;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.options.Option;
import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** The {@code spark.spillway.*} settings, as they stand for one statement or streaming query. */
public record Settings(boolean write, boolean strict, boolean scan, boolean compaction) {
  private static final String PREFIX = "spark.spillway.";

  public static final Option<Boolean> WRITE =
      Option.flag(
          PREFIX + "write.enabled", true, "Writes to Paimon tables take the columnar writer.");
  public static final Option<Boolean> STRICT =
      Option.flag(
          PREFIX + "write.strict",
          false,
          "An insert that Paimon's own writer would have to do fails instead.");
  public static final Option<Boolean> SCAN =
      Option.flag(
          PREFIX + "scan.enabled", true, "Batch scans of Paimon tables give Spark column batches.");
  public static final Option<Boolean> COMPACTION =
      Option.flag(
          PREFIX + "compaction.enabled",
          true,
          "Compaction merges and encodes in columns. It also needs `spark.spillway.write.enabled`.");

  public static final Option<String> TXN_APP_ID = forSession(WriteOptions.TXN_APP_ID);
  public static final Option<Long> TXN_VERSION = forSession(WriteOptions.TXN_VERSION);

  public static final List<Option<?>> ALL =
      List.of(WRITE, STRICT, SCAN, COMPACTION, TXN_APP_ID, TXN_VERSION);

  /** Rejects a key or a value that Spillway does not know. */
  public static Settings of(SparkSession session) {
    Map<String, String> given = Scala.map(session.sessionState().conf().getAllConfs());
    for (String key : given.keySet()) {
      if (Option.normalize(key).startsWith(PREFIX)
          && ALL.stream().noneMatch(setting -> setting.isNamed(key))) {
        throw new SpillwayException(
            "Spillway has no setting '%s'. Unset it, or use one of %s."
                .formatted(key, ALL.stream().map(Option::name).toList()));
      }
    }
    return new Settings(
        valueOf(WRITE, given),
        valueOf(STRICT, given),
        valueOf(SCAN, given),
        valueOf(COMPACTION, given));
  }

  public boolean compactsInColumns() {
    return write && compaction;
  }

  private static <T> Option<T> forSession(Option<T> option) {
    return new Option<>(
        PREFIX + "write." + option.name(),
        null,
        "The write option `%s`, for the session's statements. It also covers `MERGE`, `UPDATE` and `DELETE`."
            .formatted(option.name()),
        option.accepts(),
        option.parser());
  }

  private static boolean valueOf(Option<Boolean> setting, Map<String, String> given) {
    return setting
        .in(given, problem -> new SpillwayException("The setting " + problem))
        .orElseThrow();
  }
}
