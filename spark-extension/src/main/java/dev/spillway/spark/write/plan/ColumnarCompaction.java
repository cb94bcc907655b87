package dev.spillway.spark.write.plan;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import org.apache.paimon.spark.SparkUtils;
import org.apache.paimon.spark.catalyst.analysis.PaimonProcedureResolver;
import org.apache.paimon.spark.catalyst.plans.logical.PaimonCallCommand;
import org.apache.paimon.spark.catalyst.plans.logical.PaimonCallStatement;
import org.apache.paimon.spark.procedure.CompactProcedure;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/**
 * Gives {@code CALL sys.compact} to {@link ColumnarCompactProcedure}. It runs before Paimon
 * resolves the call, since the procedure's catalog cannot be told afterwards.
 */
public final class ColumnarCompaction extends Rule<LogicalPlan> {
  private final SparkSession session;

  public ColumnarCompaction(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof PaimonCallStatement call)
        || !call.name().last().equalsIgnoreCase("compact")
        || !Settings.of(session).compactsInColumns()) {
      return plan;
    }
    CatalogPlugin current = session.sessionState().catalogManager().currentCatalog();
    if (new PaimonProcedureResolver(session).apply(call) instanceof PaimonCallCommand command
        && command.procedure() instanceof CompactProcedure paimons
        && SparkUtils.catalogAndIdentifier(session, Scala.list(call.name()), current).catalog()
            instanceof TableCatalog catalog) {
      return new PaimonCallCommand(
          new ColumnarCompactProcedure(session, catalog, paimons), command.args());
    }
    return plan;
  }
}
