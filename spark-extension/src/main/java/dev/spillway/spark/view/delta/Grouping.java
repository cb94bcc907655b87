package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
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
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** GROUP BY some of the child's columns, or an aggregate of all rows. */
final class Grouping extends Partitioned {
  final List<Attribute> keys;
  final List<Alias> aggregates;

  private Grouping(List<Attribute> keys, List<Alias> aggregates, Node child) {
    super(child, keys, shapeOf(keys, aggregates, child.shape));
    this.keys = keys;
    this.aggregates = aggregates;
  }

  /**
   * Splits Spark's node in three: the groups' values, the bare aggregates, and what is made of
   * both.
   */
  static Node of(Aggregate node, Node child, boolean withKey) {
    List<Expression> groups = Scala.list(node.groupingExpressions());
    List<NamedExpression> named =
        groups.stream()
            .map(
                it ->
                    it instanceof Attribute column
                        ? column
                        : (NamedExpression) Catalyst.alias(it, "group"))
            .toList();
    List<Attribute> keys = Columns.of(named);
    List<Alias> aggregates = new ArrayList<>();
    List<NamedExpression> results = new ArrayList<>();
    for (NamedExpression result : Scala.list(node.aggregateExpressions())) {
      Expression rewritten =
          Trees.replace(
              (Expression) result,
              part -> {
                if (part instanceof AggregateExpression call) {
                  return Optional.of(
                      Aggregates.inParts(call, it -> Aggregates.columnFor(it, aggregates)));
                }
                int group = part instanceof Alias ? -1 : Columns.indexOf(groups, part);
                return group < 0 ? Optional.empty() : Optional.of(keys.get(group));
              });
      results.add((NamedExpression) rewritten);
    }
    List<NamedExpression> computed = named.stream().filter(Alias.class::isInstance).toList();
    Node input =
        computed.isEmpty()
            ? child
            : Projection.of(Columns.concat(child.columns(), computed), child, false);
    return Projection.of(results, new Grouping(keys, aggregates, input), withKey);
  }

  private static Shape shapeOf(List<Attribute> keys, List<Alias> aggregates, Shape child) {
    Set<ExprId> unsteady = new HashSet<>();
    for (Alias aggregate : aggregates) {
      if (!Aggregates.ignoresOrder(aggregate.child()) || !child.isSteady(List.of(aggregate))) {
        unsteady.add(aggregate.exprId());
      }
    }
    return new Shape(Columns.concat(keys, Columns.of(aggregates)), Optional.of(keys), unsteady);
  }

  @Override
  LogicalPlan over(LogicalPlan input) {
    return ViewPlans.aggregate(keys, aggregates, input);
  }

  @Override
  Optional<KeySet> touchedKeys(Run run) {
    return touchedGroups(run);
  }

  @Override
  Estimate estimate(Run run) {
    Estimate input = child.estimate(run);
    return input.grouped(keys, input.guessGroups(keys), 2);
  }
}
