package dev.spillway.spark.shim;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.LogicalRDD;
import org.jspecify.annotations.Nullable;

/** Walks all of a statement. Catalyst's own walks miss the queries that a command only holds. */
public final class PlanParts {
  private PlanParts() {}

  /** Every plan node and expression, parents first. */
  public static List<TreeNode<?>> of(LogicalPlan plan) {
    List<TreeNode<?>> parts = new ArrayList<>();
    collect(plan, parts);
    return parts;
  }

  private static void collect(@Nullable Object value, List<TreeNode<?>> parts) {
    if (value instanceof TreeNode<?> node) {
      parts.add(node);
      if (node instanceof LocalRelation || node instanceof LogicalRDD) {
        return;
      }
      for (int i = 0; i < node.productArity(); i++) {
        collect(node.productElement(i), parts);
      }
    } else if (value instanceof scala.collection.Seq<?> items) {
      Scala.list(items).forEach(item -> collect(item, parts));
    } else if (value instanceof scala.Option<?> option && option.isDefined()) {
      collect(option.get(), parts);
    } else if (value instanceof scala.Tuple2<?, ?> pair) {
      collect(pair._1(), parts);
      collect(pair._2(), parts);
    }
  }
}
