package dev.spillway.spark.view.delta;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** WHERE and HAVING. */
final class Selection extends RowWise {
  final Expression condition;

  Selection(Expression condition, Node child) {
    super(child, child.shape);
    this.condition = condition;
  }

  @Override
  LogicalPlan over(LogicalPlan input, List<Attribute> passed) {
    return new Filter(condition, input);
  }

  @Override
  Optional<List<Expression>> inChild(List<Expression> values) {
    return Optional.of(values);
  }

  @Override
  Optional<KeySet> touchedKeys(Run run) {
    return child.touchedKeys(run);
  }
}
