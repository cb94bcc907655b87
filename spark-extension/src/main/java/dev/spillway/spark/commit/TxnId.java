package dev.spillway.spark.commit;

import static dev.spillway.spark.settings.WriteOptions.TXN_APP_ID;
import static dev.spillway.spark.settings.WriteOptions.TXN_VERSION;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.options.Option;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;

/**
 * The name of an idempotent write: an application, and a version that it only ever raises.
 *
 * @param fromSettings whether the session gave it, and not the write's own options
 */
public record TxnId(String appId, long version, boolean fromSettings) {
  /** Whether a write's options or its session have either of the two, valid or not. */
  public static boolean isMentionedIn(SparkSession session, Map<String, String> options) {
    return mentions(options, TXN_APP_ID, TXN_VERSION)
        || mentions(settingsOf(session), Settings.TXN_APP_ID, Settings.TXN_VERSION);
  }

  /** That of the write's options if they have either of the two, or else the session's. */
  public static Optional<TxnId> of(SparkSession session, Map<String, String> options) {
    return in(options, TXN_APP_ID, TXN_VERSION, false)
        .or(() -> in(settingsOf(session), Settings.TXN_APP_ID, Settings.TXN_VERSION, true));
  }

  private static Optional<TxnId> in(
      Map<String, String> entries, Option<String> id, Option<Long> number, boolean settings) {
    String kind = settings ? "setting" : "write option";
    Function<String, RuntimeException> bad =
        problem -> new SpillwayException("The " + kind + " " + problem);
    Optional<String> appId = id.in(entries, bad);
    Optional<Long> version = number.in(entries, bad);
    if (appId.isPresent() != version.isPresent()) {
      throw new SpillwayException(
          """
          The %ss '%s' and '%s' work only together, and '%s' is missing. Set both to make the \
          write idempotent, or neither.\
          """
              .formatted(kind, id.name(), number.name(), (appId.isEmpty() ? id : number).name()));
    }
    return appId.map(app -> new TxnId(app, version.orElseThrow(), settings));
  }

  private static boolean mentions(Map<String, String> entries, Option<?> id, Option<?> version) {
    return entries.keySet().stream().anyMatch(key -> id.isNamed(key) || version.isNamed(key));
  }

  private static Map<String, String> settingsOf(SparkSession session) {
    return Scala.map(session.sessionState().conf().getAllConfs());
  }

  @Override
  public String toString() {
    return "version " + version + " of '" + appId + "'";
  }
}
