package dev.spillway.spark.sink;

import dev.spillway.arrow.support.TableSupport;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.input.ChangeInput;
import dev.spillway.spark.input.ColumnNames;
import dev.spillway.spark.input.InputErrors;
import dev.spillway.spark.input.Retractions;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.SinkPlans;
import dev.spillway.spark.write.WriterChoice;
import java.util.Optional;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.sources.PaimonSink;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.WriteToStream;
import org.apache.spark.sql.streaming.OutputMode;
import org.jspecify.annotations.Nullable;

/** Gives a streaming query into a Paimon table our sink as it starts, and prepares each batch. */
final class InstallSink extends Rule<LogicalPlan> {
  private final SparkSession session;

  InstallSink(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof WriteToStream stream)) {
      return SinkPlans.withProgressNode(plan, SpillwaySink.class);
    }
    // Paimon's own sink would store changes as rows, so those need ours whatever the settings.
    if (stream.sink() instanceof PaimonSink stock
        && (Settings.of(session).write() || changesOf(stream, stock.originTable()).isPresent())) {
      return install(stream, stock.originTable(), null);
    }
    // Paimon has no sink for toTable, so ours is needed even when it only delegates.
    if (stream.sink() instanceof SparkTable named
        && named.getTable() instanceof FileStoreTable table) {
      var name = stream.catalogAndIdent().get();
      return install(stream, LatestSchema.of(table), () -> name._1().invalidateTable(name._2()));
    }
    return plan;
  }

  private LogicalPlan install(
      WriteToStream stream, FileStoreTable table, @Nullable Runnable refreshCatalog) {
    if (stream.outputMode().equals(OutputMode.Update()) && table.primaryKeys().isEmpty()) {
      throw SinkErrors.updateModeNeedsKey(table.fullName());
    }
    Optional<ChangeInput> changes = changesOf(stream, table);
    changes.ifPresent(input -> Retractions.check(input, table));
    if (changes.isPresent() && HiddenVersion.isTakenByData(stream.inputQuery())) {
      throw InputErrors.cannotApply(
          changes.get().spelling().column,
          table.fullName(),
          "its '_commit_version' is a stored column of the source, not the order of the changes",
          "Drop or rename that column in the query.");
    }
    Settings settings = Settings.of(session);
    if (settings.write()) {
      boolean overwrites = stream.outputMode().equals(OutputMode.Complete());
      WriterChoice.of(settings, table.fullName(), TableSupport.reasons(table, overwrites))
          .checkAllowed();
    }
    var sink =
        new SpillwaySink(settings, table, stream.resolvedCheckpointLocation(), refreshCatalog);
    LogicalPlan installed = PlanCopies.withSink(stream, sink);
    boolean lacksVersion =
        changes.isPresent()
            && !ColumnNames.of(stream.inputQuery().schema()).has(ChangeInput.VERSION)
            && !ColumnNames.of(table).has(ChangeInput.VERSION);
    return lacksVersion ? installed.mapChildren(HiddenVersion::addTo) : installed;
  }

  private static Optional<ChangeInput> changesOf(WriteToStream stream, FileStoreTable table) {
    return ChangeInput.of(stream.inputQuery().schema(), table);
  }
}
