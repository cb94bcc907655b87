package dev.spillway.spark.write.plan;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriterChoice;
import dev.spillway.spark.write.exec.Input;
import dev.spillway.spark.write.exec.Route;
import dev.spillway.spark.write.exec.SpillwayRouteExec;
import dev.spillway.spark.write.exec.SpillwayWriteExec;
import dev.spillway.spark.write.exec.StockPaimonWriteExec;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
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
  /** Marks an {@code AppendData} as ours, and says whether its query yields parcels or rows. */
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
    if (plan instanceof AppendData append
        && append.write().isDefined()
        && append.write().get() instanceof Chosen chosen) {

      Input input = Input.allOf(append.query(), chosen.write());
      return Scala.seqOf(
          new SpillwayWriteExec(
              planLater(append.query()), input, chosen.routed(), cacheRefresh(append)));
    }
    Option<WriterChoice> stock = plan.getTagValue(ChooseWriter.LEFT_TO_STOCK);
    if (stock.isDefined()) {
      return Scala.seqOf(new StockPaimonWriteExec(planLater(unmarked(plan)), stock.get()));
    }
    return Scala.seq(List.of());
  }

  /** Spark's own refresh, which is private. Only a dynamic overwrite is planned for any table. */
  private Function0<BoxedUnit> cacheRefresh(AppendData append) {
    var command =
        new OverwritePartitionsDynamic(
            append.table(), append.query(), append.writeOptions(), false, append.write());
    SparkPlan planned = new DataSourceV2Strategy(session).apply(command).head();
    return ((OverwritePartitionsDynamicExec) planned).refreshCache();
  }

  /** A copy, because AQE may plan the marked node again. */
  private static LogicalPlan unmarked(LogicalPlan plan) {
    LogicalPlan copy =
        plan.makeCopy(
            IntStream.range(0, plan.productArity()).mapToObj(plan::productElement).toArray());
    copy.unsetTagValue(ChooseWriter.LEFT_TO_STOCK);
    return copy;
  }
}
