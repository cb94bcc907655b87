package dev.spillway.spark.sink;

import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.shim.SinkPlans;
import java.util.Map;
import org.apache.paimon.spark.PaimonSparkTableBase;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Refuses a statement into a Paimon table that has an option of ours which would be ignored. */
final class CheckWriteOptions extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof Union multiInsert && multiInsert.children().head() instanceof Command) {
      Scala.list(plan.children()).forEach(this::apply);
    } else if (writesToPaimon(plan)) {
      Map<String, String> options = SinkPlans.optionsOf(plan);
      return Shells.reporting(
          () -> {
            WriteOptions.checkSpelling(options);
            refuseResync(options);
            return plan;
          });
    }
    return plan;
  }

  /** For a write that is no stream of a table's changes. */
  static void refuseResync(Map<String, String> options) {
    if (WriteOptions.get(WriteOptions.RESYNC, options)) {
      throw PipelineErrors.resyncWithoutFeed();
    }
  }

  private static boolean writesToPaimon(LogicalPlan plan) {
    if (plan instanceof SaveIntoDataSourceCommand save) {
      return save.dataSource() instanceof SparkSource;
    } else if (plan instanceof V2CreateTableAsSelectPlan create) {
      return create.name() instanceof ResolvedIdentifier name
          && name.catalog() instanceof SparkBaseCatalog;
    }
    return plan instanceof V2WriteCommand command
        && command.table() instanceof DataSourceV2Relation relation
        && relation.table() instanceof PaimonSparkTableBase;
  }
}
