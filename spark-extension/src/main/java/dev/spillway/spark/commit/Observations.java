package dev.spillway.spark.commit;

import dev.spillway.spark.shim.PlanParts;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;

/**
 * The {@code observe} calls in a write that is skipped. Whoever waits for one would wait for ever.
 */
public final class Observations {
  private Observations() {}

  /** Runs the observed parts of a statement, and drops their rows. */
  public static void complete(SparkSession session, LogicalPlan statement) {
    for (TreeNode<?> part : PlanParts.of(statement)) {
      if (part instanceof CollectMetrics observed) {
        PaimonUtils.createDataset(session, observed).write().format("noop").mode("append").save();
      }
    }
  }
}
