package dev.spillway.spark.sink;

import dev.spillway.arrow.support.TableSupport;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.write.WriteErrors;
import dev.spillway.spark.write.WriterChoice;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.sources.PaimonSink;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.WriteToStream;
import org.apache.spark.sql.streaming.OutputMode;

/** Gives a streaming query into a Paimon table our sink, as the query starts. */
public final class InstallSink extends Rule<LogicalPlan> {
  private final SparkSession session;

  public InstallSink(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof WriteToStream stream) {
      if (stream.sink() instanceof PaimonSink stock && Settings.of(session).write()) {
        return install(stream, stock.originTable(), false);
      }
      // Stock has no sink for toTable, so ours is needed even when it only delegates.
      if (stream.sink() instanceof SparkTable named
          && named.getTable() instanceof FileStoreTable table) {
        return install(stream, table, true);
      }
    }
    return plan;
  }

  private LogicalPlan install(WriteToStream stream, FileStoreTable table, boolean fromCatalog) {
    if (stream.outputMode().equals(OutputMode.Update()) && table.primaryKeys().isEmpty()) {
      throw WriteErrors.updateModeNeedsKey(table.fullName());
    }
    Settings settings = Settings.of(session);
    if (settings.write()) {
      WriterChoice.of(settings, table.fullName(), TableSupport.check(table).stream().toList())
          .checkAllowed();
    }
    return PlanCopies.withSink(
        stream,
        new SpillwaySink(
            session, settings, table, fromCatalog, stream.resolvedCheckpointLocation()));
  }
}
