package dev.spillway.spark.write.plan;

import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.WriteCommands;
import dev.spillway.spark.write.PaimonsWriter;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriterChoice;
import dev.spillway.spark.write.exec.Input;
import dev.spillway.spark.write.exec.Route;
import dev.spillway.spark.write.exec.SpillwayRouteExec;
import dev.spillway.spark.write.exec.SpillwayWriteExec;
import dev.spillway.spark.write.exec.StockPaimonWriteExec;
import dev.spillway.spark.write.rowlevel.RowLevelStatement;
import dev.spillway.spark.write.rowlevel.SpillwayRowLevelExec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.paimon.spark.commands.PaimonDynamicPartitionOverwriteCommand;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy;
import org.apache.spark.sql.execution.datasources.v2.OverwritePartitionsDynamicExec;
import scala.Function0;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.runtime.BoxedUnit;

/** Plans what {@link ChooseWriter} decided. */
final class WriteStrategy extends SparkStrategy {
  /** Marks an insert as ours, and says whether its query yields parcels or rows. */
  record Chosen(PlannedWrite write, boolean routed) implements Write {
    @Override
    public String toString() {
      return "SpillwayWrite(" + write + ")";
    }
  }

  private final org.apache.spark.sql.classic.SparkSession session;

  WriteStrategy(SparkSession session) {
    this.session = (org.apache.spark.sql.classic.SparkSession) session;
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof Route route) {
      Input input = Input.allOf(route.child(), route.write());
      return Scala.seqOf(
          new SpillwayRouteExec(planLater(route.child()), input, route.output(), route.tasks()));
    }
    if (WriteCommands.writeOf(plan).orElse(null) instanceof Chosen chosen) {
      V2WriteCommand command = (V2WriteCommand) plan;
      Input input = Input.allOf(command.query(), chosen.write());
      return Scala.seqOf(
          new SpillwayWriteExec(
              planLater(command.query()), input, chosen.routed(), cacheRefresh(command.table())));
    }
    Option<WriterChoice> choice = plan.getTagValue(ChooseWriter.CHOICE);
    if (choice.isEmpty()) {
      return Scala.seq(List.of());
    }
    return Scala.seqOf(
        choice.get() instanceof WriterChoice.Columnar
            ? rowLevel(RowLevelStatement.of(plan).orElseThrow())
            : stock(plan, choice.get()));
  }

  private SparkPlan stock(LogicalPlan plan, WriterChoice choice) {
    Optional<RowLevelStatement> rowLevel = RowLevelStatement.of(plan);
    if (rowLevel.isPresent()) {
      return new StockPaimonWriteExec(
          planLater(unmarked(rowLevel.get().forStock())),
          choice,
          command -> rowLevel.get().runStock(session, command));
    }
    NamedRelation target = ((V2WriteCommand) plan).table();
    return new StockPaimonWriteExec(
        planLater(unmarked(plan)),
        choice,
        command -> {
          boolean compactedAgain =
              PaimonsWriter.run(
                  PaimonTables.ofRelation((LogicalPlan) target).orElseThrow(), command);
          // Spark has refreshed the cache, except after these.
          if (compactedAgain || plan instanceof PaimonDynamicPartitionOverwriteCommand) {
            cacheRefresh(target).apply();
          }
        });
  }

  private SparkPlan rowLevel(RowLevelStatement statement) {
    if (statement.plan() instanceof RowLevelWrite rewrite) {
      // The columnar writer has a shuffle of its own.
      LogicalPlan query =
          rewrite.query() instanceof RepartitionByExpression shuffle
              ? shuffle.child()
              : rewrite.query();
      return new SpillwayRowLevelExec(Scala.seqOf(planLater(query)), statement);
    }
    return new SpillwayRowLevelExec(Scala.seq(List.of()), statement);
  }

  /** Spark's own refresh, which is private. Only a dynamic overwrite is planned for any table. */
  private Function0<BoxedUnit> cacheRefresh(NamedRelation table) {
    var command =
        new OverwritePartitionsDynamic(
            table,
            (LogicalPlan) table,
            Scala.immutable(Map.of()),
            false,
            Option.apply(new Write() {}));
    SparkPlan planned = new DataSourceV2Strategy(session).apply(command).head();
    return ((OverwritePartitionsDynamicExec) planned).refreshCache();
  }

  /** A copy, because AQE may plan the marked node again. */
  private static LogicalPlan unmarked(LogicalPlan plan) {
    LogicalPlan copy =
        plan.makeCopy(
            IntStream.range(0, plan.productArity()).mapToObj(plan::productElement).toArray());
    copy.unsetTagValue(ChooseWriter.CHOICE);
    return copy;
  }
}
