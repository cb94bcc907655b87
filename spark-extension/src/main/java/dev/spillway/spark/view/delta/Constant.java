package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.ViewPlans;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Range;

/** Rows that the query itself gives, which never change. */
final class Constant extends Node {
  private final LogicalPlan rows;

  Constant(LogicalPlan rows) {
    super(new Shape(ViewPlans.columnsOf(rows), keyOf(rows), Set.of()));
    this.rows = rows;
  }

  private static Optional<List<Attribute>> keyOf(LogicalPlan rows) {
    return rows instanceof Range ? Optional.of(ViewPlans.columnsOf(rows)) : Optional.empty();
  }

  @Override
  LogicalPlan rows(Run run, Version version) {
    return rows;
  }

  @Override
  Optional<LogicalPlan> delta(Run run) {
    return Optional.empty();
  }

  @Override
  Estimate estimate(Run run) {
    return Estimate.CONSTANT;
  }
}
