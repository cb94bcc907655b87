package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.WriterChoice;
import java.util.Optional;
import org.apache.paimon.spark.catalyst.plans.logical.TruncatePaimonTableWithFilter;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;

/**
 * Prepares a statement while it has the shape that analysis gave it. Tags outlast the optimizer.
 */
public final class BeforeOptimizer extends Rule<LogicalPlan> {
  private static final TreeNodeTag<LogicalPlan> ANALYZED = new TreeNodeTag<>("spillway.analyzed");
  private static final TreeNodeTag<TruncatePaimonTableWithFilter> TRUNCATION =
      new TreeNodeTag<>("spillway.truncation");

  private static final TreeNodeTag<RowCounts> COUNTS = new TreeNodeTag<>("spillway.rowCounts");

  private final SparkSession session;

  public BeforeOptimizer(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof DeleteFromPaimonTableCommand) {
      // Paimon may turn it into a truncation, which has neither the relation nor the condition.
      plan.setTagValue(ANALYZED, plan);
    } else if (plan instanceof ReplaceData replace && Settings.of(session).write()) {
      return RowLevelStatement.of(plan).map(statement -> prepare(replace, statement)).orElse(plan);
    }
    return plan;
  }

  /** The DELETE from which a truncation was made, tagged with that. Empty for any other plan. */
  public static Optional<LogicalPlan> deleteBehind(LogicalPlan plan) {
    if (plan instanceof TruncatePaimonTableWithFilter truncation
        && Scala.optional(plan.getTagValue(ANALYZED)).orElse(null)
            instanceof DeleteFromPaimonTableCommand delete) {
      LogicalPlan copy =
          new DeleteFromPaimonTableCommand(delete.relation(), delete.table(), delete.condition());
      copy.setTagValue(TRUNCATION, truncation);
      return Optional.of(copy);
    }
    return Optional.empty();
  }

  /** The counts that the plan already feeds. */
  static Optional<RowCounts> counts(LogicalPlan plan) {
    return Scala.optional(plan.getTagValue(COUNTS));
  }

  static Optional<TruncatePaimonTableWithFilter> truncation(LogicalPlan delete) {
    return Scala.optional(delete.getTagValue(TRUNCATION));
  }

  private LogicalPlan prepare(ReplaceData written, RowLevelStatement statement) {
    ReplaceData plan = SequenceReset.of(written);
    if (!(statement.choice() instanceof WriterChoice.Columnar)) {
      return plan;
    }
    var counts = new RowCounts(session.sparkContext());
    LogicalPlan counted = new CountedRewrite(plan, counts).apply();
    counted.setTagValue(COUNTS, counts);
    return counted;
  }
}
