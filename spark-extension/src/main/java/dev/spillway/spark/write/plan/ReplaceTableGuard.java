package dev.spillway.spark.write.plan;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.write.NewTable;
import org.apache.paimon.Snapshot.Operation;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.PaimonTableAsSelectHelper$;

/**
 * Paimon empties the table of a {@code REPLACE TABLE ... AS SELECT} before it plans the write. A
 * refusal must come before that, and so is made from the statement.
 */
final class ReplaceTableGuard {
  private ReplaceTableGuard() {}

  /** Fails on a bad setting, and in strict mode on a table that stock Paimon would write. */
  static void check(SparkSession session, PlannedTable table) {
    Settings settings = Settings.of(session);
    if (settings.write() && !onlyOverwrites(table.table())) {
      table.choice(settings).checkAllowed();
    }
  }

  /** Whether this write fills a table that has just been emptied, when it is too late to refuse. */
  static boolean isUnderWay(Operation operation) {
    return operation == Operation.REPLACE_TABLE_AS_SELECT
        || operation == Operation.CREATE_OR_REPLACE_TABLE_AS_SELECT;
  }

  /** Paimon turns {@code saveAsTable} over an existing table into an ordinary overwrite. */
  private static boolean onlyOverwrites(NewTable table) {
    return PaimonTableAsSelectHelper$.MODULE$.isV1SaveAsTableOverwrite()
        && table.catalog().tableExists(table.name());
  }
}
