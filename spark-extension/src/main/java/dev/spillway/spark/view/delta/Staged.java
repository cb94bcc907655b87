package dev.spillway.spark.view.delta;

import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Rows that have been computed, and can be read any number of times.
 *
 * @param plan values on the driver if they are few, else blocks on the executors
 */
public record Staged(LogicalPlan plan, long count) {
  boolean hasRows() {
    return count > 0;
  }

  /** Whether the rows are on the driver, and can be broadcast. */
  boolean isSmall() {
    return plan instanceof LocalRelation;
  }
}
