package dev.spillway.spark.sink;

import dev.spillway.arrow.support.TableSupport;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.input.ChangeInput;
import dev.spillway.spark.input.JudgedQuery;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import dev.spillway.spark.write.WriterChoice;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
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
        && (Settings.of(session).write()
            || ChangeInput.of(stream.inputQuery().schema(), stock.originTable()).isPresent()
            || JudgedQuery.readsFeed(stream.inputQuery()))) {
      return install(stream, stock.originTable(), null);
    }
    // Paimon has no sink for toTable, so ours is needed even when it only delegates.
    Optional<FileStoreTable> named = PaimonTables.of(stream.sink());
    if (named.isPresent()) {
      var name = stream.catalogAndIdent().get();
      return install(
          stream, LatestSchema.of(named.get()), () -> name._1().invalidateTable(name._2()));
    }
    return plan;
  }

  private LogicalPlan install(
      WriteToStream stream, FileStoreTable table, @Nullable Runnable refreshCatalog) {
    if (stream.outputMode().equals(OutputMode.Update()) && table.primaryKeys().isEmpty()) {
      throw SinkErrors.updateModeNeedsKey(table.fullName());
    }
    JudgedQuery query =
        JudgedQuery.of(stream.inputQuery(), table, stream.outputMode().equals(OutputMode.Update()));
    Settings settings = Settings.of(session);
    if (settings.write()) {
      boolean overwrites = stream.outputMode().equals(OutputMode.Complete());
      WriterChoice.of(settings, table, TableSupport.reasons(table, overwrites)).checkAllowed();
    }
    var target = new SinkTable(table, refreshCatalog);
    var checkpoint = new Path(stream.resolvedCheckpointLocation());
    Optional<Pipeline> pipeline =
        query.sources().map(sources -> new Pipeline(session, query, sources, target, checkpoint));
    var sink = new SpillwaySink(settings, target, checkpoint, query, pipeline.orElse(null));
    LogicalPlan input = pipeline.map(it -> it.steer(query.plan())).orElseGet(query::plan);
    return PlanCopies.withSink(stream, sink).withNewChildren(Scala.seqOf(input));
  }
}
