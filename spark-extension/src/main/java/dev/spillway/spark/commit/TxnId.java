package dev.spillway.spark.commit;

import static dev.spillway.spark.settings.WriteOptions.TXN_APP_ID;
import static dev.spillway.spark.settings.WriteOptions.TXN_VERSION;

import dev.spillway.SpillwayException;
import java.util.Map;
import java.util.Optional;

/** The name of an idempotent write: an application, and a version that it only ever raises. */
public record TxnId(String appId, long version) {
  /** Whether a write's options have either of the two, valid or not. */
  public static boolean isMentionedIn(Map<String, String> options) {
    return options.keySet().stream()
        .anyMatch(key -> TXN_APP_ID.isNamed(key) || TXN_VERSION.isNamed(key));
  }

  /** Empty if a write has neither option. */
  public static Optional<TxnId> in(Map<String, String> options) {
    Optional<String> appId = TXN_APP_ID.in(options, TxnId::badOption);
    Optional<Long> version = TXN_VERSION.in(options, TxnId::badOption);
    if (appId.isPresent() != version.isPresent()) {
      throw new SpillwayException(
          """
          The write options 'txnAppId' and 'txnVersion' work only together, and '%s' is missing. \
          Set both to make the write idempotent, or neither.\
          """
              .formatted(appId.isEmpty() ? TXN_APP_ID.name() : TXN_VERSION.name()));
    }
    return appId.map(id -> new TxnId(id, version.orElseThrow()));
  }

  private static SpillwayException badOption(String problem) {
    return new SpillwayException("The write option " + problem);
  }

  @Override
  public String toString() {
    return "version " + version + " of '" + appId + "'";
  }
}
