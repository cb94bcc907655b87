package dev.spillway.spark.view.delta;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** One operator of a view's query, with the rule that gives its delta. */
abstract class Node {
  /**
   * What a node gives.
   *
   * @param key columns that no two rows share, if such are known. With none, there is one row at
   *     most.
   * @param unsteady columns that may come out otherwise when computed again from the same rows, as
   *     a sum of doubles does. An old value of one cannot be worked out, so nothing may hang on it.
   */
  record Shape(List<Attribute> columns, Optional<List<Attribute>> key, Set<ExprId> unsteady) {
    boolean isSteady(List<? extends Expression> values) {
      return Columns.usedBy(values).noneMatch(column -> unsteady.contains(column.exprId()));
    }

    boolean isSteady() {
      return isSteady(columns);
    }

    void requireSteady(List<? extends Expression> values, String use) {
      if (!isSteady(values)) {
        throw new NoRule(
            "the query %s a value that depends on the order of rows, such as a sum of doubles"
                .formatted(use));
      }
    }
  }

  final Shape shape;

  Node(Shape shape) {
    this.shape = shape;
  }

  final List<Attribute> columns() {
    return shape.columns();
  }

  /** Runs no job. */
  abstract LogicalPlan rows(Run run, Version version);

  /** The rows in which these values are among the keys. A node passes that on where it can. */
  LogicalPlan rows(Run run, Version version, List<Expression> values, KeySet keys) {
    return keys.restrict(rows(run, version), values);
  }

  /** Empty if nothing changes. A row may come and go in the same delta. */
  abstract Optional<LogicalPlan> delta(Run run);

  abstract Estimate estimate(Run run);

  /**
   * The delta, computed once. Rows that come and go cancel, unless they are only equal by chance.
   */
  final Optional<Staged> stagedDelta(Run run) {
    return delta(run)
        .map(delta -> shape.isSteady() ? run.net(delta) : run.stage(delta))
        .filter(Staged::hasRows);
  }

  /** The keys of the rows that may have changed, or more. */
  Optional<KeySet> touchedKeys(Run run) {
    return stagedDelta(run).map(delta -> KeySet.of(run, delta.plan(), shape.key().orElseThrow()));
  }
}
