package dev.spillway.spark.write.plan;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import java.util.Locale;
import java.util.Set;
import org.apache.paimon.spark.SparkUtils;
import org.apache.paimon.spark.catalyst.analysis.PaimonProcedureResolver;
import org.apache.paimon.spark.catalyst.plans.logical.PaimonCallCommand;
import org.apache.paimon.spark.catalyst.plans.logical.PaimonCallStatement;
import org.apache.paimon.spark.procedure.CompactDatabaseProcedure;
import org.apache.paimon.spark.procedure.CompactProcedure;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/**
 * Gives {@code CALL sys.compact} and {@code sys.compact_database} our procedures. It runs before
 * Paimon resolves the call, since the procedure's catalog cannot be told afterwards.
 */
public final class ColumnarCompaction extends Rule<LogicalPlan> {
  private static final Set<String> NAMES = Set.of("compact", "compact_database");

  private final SparkSession session;

  public ColumnarCompaction(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof PaimonCallStatement call)
        || !NAMES.contains(call.name().last().toLowerCase(Locale.ROOT))
        || !Settings.of(session).compactsInColumns()) {
      return plan;
    }
    CatalogPlugin current = session.sessionState().catalogManager().currentCatalog();
    if (new PaimonProcedureResolver(session).apply(call) instanceof PaimonCallCommand command
        && SparkUtils.catalogAndIdentifier(session, Scala.list(call.name()), current).catalog()
            instanceof TableCatalog catalog) {
      if (command.procedure() instanceof CompactProcedure paimons) {
        return new PaimonCallCommand(
            new ColumnarCompactProcedure(session, catalog, paimons), command.args());
      } else if (command.procedure() instanceof CompactDatabaseProcedure paimons) {
        return new PaimonCallCommand(
            new ColumnarCompactDatabase(session, catalog, paimons), command.args());
      }
    }
    return plan;
  }
}
