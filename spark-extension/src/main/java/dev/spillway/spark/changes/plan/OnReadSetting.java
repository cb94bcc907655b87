package dev.spillway.spark.changes.plan;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.spark.shim.Scala;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.command.ResetCommand;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Respells the setting {@code spark.paimon.changelog-producer=on-read} as the flag, also in its
 * form for one table. Paimon copies it onto every table that it loads, and then fails on the value.
 */
final class OnReadSetting {
  private static final String PAIMON = "spark.paimon.";

  /** Before a setting's name, notes that the flag stands in for it. */
  private static final String RESPELLED = "spillway.respelled.";

  private OnReadSetting() {}

  /** To be called before the statement loads any table. */
  static void respell(SQLConf settings, LogicalPlan statement) {
    Scala.map(settings.getAllConfs())
        .forEach(
            (key, value) -> {
              if (!key.startsWith(PAIMON) || !key.endsWith("." + ChangeOptions.PRODUCER)) {
                return;
              }
              if (Option.normalize(value).equals("on-read")) {
                settings.setConfString(flagOf(key), "true");
                settings.setConfString(RESPELLED + key, "true");
                settings.unsetConf(key);
              } else {
                withdraw(settings, key);
              }
            });
    if (statement instanceof ResetCommand reset) {
      Scala.optional(reset.config()).ifPresent(key -> withdraw(settings, key));
    }
  }

  private static void withdraw(SQLConf settings, String key) {
    if (settings.contains(RESPELLED + key)) {
      settings.unsetConf(flagOf(key));
      settings.unsetConf(RESPELLED + key);
    }
  }

  private static String flagOf(String key) {
    return key + ChangeOptions.ON_READ.substring(ChangeOptions.PRODUCER.length());
  }
}
