package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** SELECT's expressions, followed by the child's key where that is wanted and not among them. */
final class Projection extends RowWise {
  private final List<NamedExpression> values;

  private Projection(Node child, List<NamedExpression> values, Shape shape) {
    super(child, shape);
    this.values = values;
  }

  static Projection of(List<? extends NamedExpression> selected, Node child, boolean withKey) {
    List<NamedExpression> values = new ArrayList<>(selected);
    List<Attribute> childKey = child.shape.key().orElse(List.of());
    List<Attribute> key = new ArrayList<>();
    for (Attribute column : childKey) {
      int index = Columns.indexOf(values.stream().map(Projection::meaning).toList(), column);
      if (index >= 0) {
        key.add(values.get(index).toAttribute());
      } else if (withKey) {
        values.add(column);
        key.add(column);
      }
    }
    Set<ExprId> unsteady = new HashSet<>();
    values.stream()
        .filter(value -> !child.shape.isSteady(List.of(meaning(value))))
        .forEach(value -> unsteady.add(value.exprId()));
    Optional<List<Attribute>> kept =
        child.shape.key().filter(all -> all.size() == key.size()).map(unused -> key);
    return new Projection(child, values, new Shape(Columns.of(values), kept, unsteady));
  }

  private static Expression meaning(NamedExpression value) {
    return value instanceof Alias alias ? alias.child() : (Expression) value;
  }

  @Override
  LogicalPlan over(LogicalPlan input, List<Attribute> passed) {
    return Catalyst.project(Columns.concat(values, passed), input);
  }

  @Override
  Optional<List<Expression>> inChild(List<Expression> wanted) {
    return Optional.of(wanted.stream().map(value -> Columns.inline(value, values)).toList());
  }

  @Override
  Optional<KeySet> touchedKeys(Run run) {
    return child.touchedKeys(run);
  }

  @Override
  Estimate estimate(Run run) {
    return child.estimate(run).through(values);
  }
}
