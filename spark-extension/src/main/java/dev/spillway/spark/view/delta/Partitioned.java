package dev.spillway.spark.view.delta;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * An operator on each group of rows. With K the groups in ΔR, Δf(R) = f(R_new[K]) - f(R_old[K]).
 */
abstract class Partitioned extends Node {
  final Node child;
  final List<Expression> groups;

  Partitioned(Node child, List<? extends Expression> groups, Shape shape) {
    super(shape);
    this.child = child;
    this.groups = List.copyOf(groups);
    child.shape.requireSteady(groups, "groups by");
    if (!groups.stream().allMatch(group -> RowOrdering.isOrderable(group.dataType()))) {
      throw new NoRule("the query groups by a map");
    }
  }

  abstract LogicalPlan over(LogicalPlan input);

  @Override
  final LogicalPlan rows(Run run, Version version) {
    return over(child.rows(run, version));
  }

  @Override
  final LogicalPlan rows(Run run, Version version, List<Expression> values, KeySet keys) {
    boolean keepsGroupsWhole =
        !values.isEmpty() && values.stream().allMatch(value -> Columns.has(groups, value));
    return keepsGroupsWhole
        ? over(child.rows(run, version, values, keys.exactly()))
        : super.rows(run, version, values, keys);
  }

  @Override
  final Optional<LogicalPlan> delta(Run run) {
    return touchedGroups(run)
        .map(
            keys ->
                Columns.difference(
                    rows(run, Version.NEW, groups, keys), rows(run, Version.OLD, groups, keys)));
  }

  final Optional<KeySet> touchedGroups(Run run) {
    return child.stagedDelta(run).map(delta -> KeySet.of(run, delta.plan(), groups));
  }
}
