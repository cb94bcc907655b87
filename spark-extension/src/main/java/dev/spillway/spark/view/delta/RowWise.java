package dev.spillway.spark.view.delta;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** An operator that looks at one row at a time: Δf(R) = f(ΔR). */
abstract class RowWise extends Node {
  final Node child;

  RowWise(Node child, Shape shape) {
    super(shape);
    this.child = child;
  }

  /** The operator over this input, with these of its columns passed through as the last ones. */
  abstract LogicalPlan over(LogicalPlan input, List<Attribute> passed);

  /** The same values from the child's columns, if it has them. */
  abstract Optional<List<Expression>> inChild(List<Expression> values);

  @Override
  final LogicalPlan rows(Run run, Version version) {
    return over(child.rows(run, version), List.of());
  }

  @Override
  final LogicalPlan rows(Run run, Version version, List<Expression> values, KeySet keys) {
    return inChild(values)
        .map(below -> over(child.rows(run, version, below, keys), List.of()))
        .orElseGet(() -> super.rows(run, version, values, keys));
  }

  @Override
  final Optional<LogicalPlan> delta(Run run) {
    return child.delta(run).map(delta -> over(delta, List.of(Columns.last(delta))));
  }

  @Override
  Estimate estimate(Run run) {
    return child.estimate(run);
  }
}
