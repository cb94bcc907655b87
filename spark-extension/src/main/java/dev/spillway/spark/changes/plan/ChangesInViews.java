package dev.spillway.spark.changes.plan;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewContext;
import java.util.List;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableValuedFunction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Lets a stored view call {@code paimon_changes}. Spark takes an extension's function for a
 * temporary one, which such a view may not use, although every session with Spillway has it.
 */
final class ChangesInViews extends Rule<LogicalPlan> {
  /** Before a view's text is resolved. */
  static void allow(LogicalPlan node) {
    if (node instanceof UnresolvedTableValuedFunction call && ViewContext.isInView()) {
      List<String> name = Scala.list(call.name());
      if (name.size() == 1 && isChanges(name.get(0))) {
        ViewContext.temporaryFunctions().add(name.get(0));
      }
    }
  }

  /** After a statement is resolved, and before Spark checks a view that it creates. */
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!ViewContext.isInView()) {
      ViewContext.temporaryFunctions().removeIf(ChangesInViews::isChanges);
    }
    return plan;
  }

  private static boolean isChanges(String function) {
    return function.equalsIgnoreCase(ChangesFunction.NAME);
  }
}
