package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Scala;
import java.util.Optional;
import org.apache.paimon.spark.catalyst.plans.logical.TruncatePaimonTableWithFilter;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;

/**
 * Tags a statement with itself before it is optimized. The tag outlasts Paimon's rule that turns a
 * DELETE into a truncation, which has neither the relation nor the condition.
 */
public final class RememberStatement extends Rule<LogicalPlan> {
  private static final TreeNodeTag<LogicalPlan> ANALYZED = new TreeNodeTag<>("spillway.analyzed");
  private static final TreeNodeTag<TruncatePaimonTableWithFilter> TRUNCATION =
      new TreeNodeTag<>("spillway.truncation");

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof DeleteFromPaimonTableCommand) {
      plan.setTagValue(ANALYZED, plan);
    }
    return plan;
  }

  /** The DELETE from which a truncation was made, tagged with that. Empty for any other plan. */
  public static Optional<LogicalPlan> deleteBehind(LogicalPlan plan) {
    if (plan instanceof TruncatePaimonTableWithFilter truncation
        && analyzed(plan).orElse(null) instanceof DeleteFromPaimonTableCommand delete) {
      LogicalPlan copy =
          new DeleteFromPaimonTableCommand(delete.relation(), delete.table(), delete.condition());
      copy.setTagValue(TRUNCATION, truncation);
      return Optional.of(copy);
    }
    return Optional.empty();
  }

  static Optional<LogicalPlan> analyzed(LogicalPlan optimized) {
    return Scala.optional(optimized.getTagValue(ANALYZED));
  }

  static Optional<TruncatePaimonTableWithFilter> truncation(LogicalPlan delete) {
    return Scala.optional(delete.getTagValue(TRUNCATION));
  }
}
