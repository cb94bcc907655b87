package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CumeDist;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.RankLike;
import org.apache.spark.sql.catalyst.expressions.RowFrame$;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Window;

/**
 * Window functions over partitions. Where a function's value hangs on the order of tied rows, the
 * ties are broken the same way each time, so that the old values can be worked out again.
 */
final class Windowing extends Partitioned {
  private final List<NamedExpression> functions;
  private final List<SortOrder> order;

  private Windowing(
      Window node,
      List<NamedExpression> functions,
      List<SortOrder> order,
      Node child,
      boolean total) {
    super(child, Scala.list(node.partitionSpec()), shapeOf(functions, order, child.shape, total));
    this.functions = functions;
    this.order = order;
  }

  static Node of(Window node, Node child) {
    if (node.partitionSpec().isEmpty()) {
      throw new NoRule("the query has a window over all rows");
    }
    List<SortOrder> order = Scala.list(node.orderSpec());
    List<Attribute> tieBreak = child.shape.key().orElse(child.columns());
    boolean breakable =
        child.shape.isSteady(tieBreak)
            && tieBreak.stream().allMatch(it -> RowOrdering.isOrderable(it.dataType()));
    List<NamedExpression> all = Scala.list(node.windowExpressions());
    // A rank or a RANGE frame must still see its ties.
    List<NamedExpression> byRow =
        all.stream()
            .filter(it -> breakable && !ignoresTies(callIn(it)) && countsRows(callIn(it)))
            .toList();
    List<NamedExpression> byValue = all.stream().filter(it -> !byRow.contains(it)).toList();
    Node result = byValue.isEmpty() ? child : new Windowing(node, byValue, order, child, false);
    List<SortOrder> total =
        Columns.concat(order, tieBreak.stream().map(ViewPlans::ascending).toList());
    return byRow.isEmpty() ? result : new Windowing(node, byRow, total, result, true);
  }

  private static WindowExpression callIn(NamedExpression function) {
    return (WindowExpression)
        Trees.parts((Expression) function)
            .filter(WindowExpression.class::isInstance)
            .findFirst()
            .orElseThrow();
  }

  private static boolean countsRows(WindowExpression call) {
    return call.windowSpec().frameSpecification() instanceof SpecifiedWindowFrame frame
        && frame.frameType().equals(RowFrame$.MODULE$);
  }

  private static boolean ignoresTies(WindowExpression call) {
    Expression function = call.windowFunction();
    if (function instanceof AggregateExpression) {
      var frame = (SpecifiedWindowFrame) call.windowSpec().frameSpecification();
      return Aggregates.ignoresOrder(function) && (!countsRows(call) || frame.isUnbounded());
    }
    return function instanceof RankLike || function instanceof CumeDist;
  }

  private static Shape shapeOf(
      List<NamedExpression> functions, List<SortOrder> order, Shape child, boolean total) {
    Set<ExprId> unsteady = new HashSet<>(child.unsteady());
    for (NamedExpression function : functions) {
      WindowExpression call = callIn(function);
      if (!(total || ignoresTies(call)) || !child.isSteady(Columns.concat(order, List.of(call)))) {
        unsteady.add(function.exprId());
      }
    }
    return new Shape(Columns.concat(child.columns(), Columns.of(functions)), child.key(), unsteady);
  }

  @Override
  LogicalPlan over(LogicalPlan input) {
    return ViewPlans.window(functions, groups, order, input);
  }

  @Override
  Estimate estimate(Run run) {
    return child.estimate(run).windowed(groups);
  }
}
