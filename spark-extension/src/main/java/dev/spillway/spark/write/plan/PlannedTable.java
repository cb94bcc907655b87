package dev.spillway.spark.write.plan;

import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.arrow.support.TableSupport;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.NewTable;
import dev.spillway.spark.write.WriterChoice;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.TableType;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * The table that a CTAS or RTAS is about to fill. Spark plans the write only once the table exists,
 * so until then the writer is judged from the statement.
 *
 * @param options the table's, with the session's over them
 */
record PlannedTable(NewTable table, Map<String, String> options) {
  private static final String SESSION_PREFIX = "spark.paimon.";

  /** Empty for any other statement, and for a kind of table that has no Paimon data files. */
  static Optional<PlannedTable> of(SparkSession session, LogicalPlan plan) {
    return NewTable.of(plan)
        .map(table -> new PlannedTable(table, withSessionOptions(session, table.options())))
        .filter(PlannedTable::hasDataFiles);
  }

  /** Who will write this table, as far as the statement shows. */
  WriterChoice choice(Settings settings) {
    var columns = (RowType) SparkTypeUtils.toPaimonType(table.statement().tableSchema());
    return WriterChoice.of(
        settings,
        table.name().toString(),
        new DecimalSums(new CoreOptions(options), columns),
        TableSupport.reasons(table.primaryKeys(), table.partitionKeys(), columns, options));
  }

  private boolean hasDataFiles() {
    TableType type = new CoreOptions(options).type();
    return type == TableType.TABLE || type == TableType.MATERIALIZED_TABLE;
  }

  private static Map<String, String> withSessionOptions(
      SparkSession session, Map<String, String> options) {
    Scala.map(session.sessionState().conf().getAllConfs())
        .forEach(
            (key, value) -> {
              if (key.startsWith(SESSION_PREFIX)) {
                options.put(key.substring(SESSION_PREFIX.length()), value);
              }
            });
    return options;
  }
}
