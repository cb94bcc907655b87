package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** The copies of each row that ROLLUP, CUBE, GROUPING SETS and UNPIVOT make. */
final class Expansion extends RowWise {
  private final List<List<Expression>> copies;

  Expansion(Expand node, Node child) {
    super(child, new Shape(ViewPlans.columnsOf(node), Optional.empty(), Set.of()));
    this.copies = Scala.list(node.projections()).stream().map(Scala::list).toList();
    copies.forEach(copy -> child.shape.requireSteady(copy, "rolls up"));
  }

  @Override
  LogicalPlan over(LogicalPlan input, List<Attribute> passed) {
    return new Expand(
        Scala.seq(
            copies.stream()
                .map(copy -> Scala.seq(Columns.<Expression>concat(copy, passed)))
                .toList()),
        Scala.seq(Columns.concat(columns(), passed.stream().map(Attribute::newInstance).toList())),
        input);
  }

  @Override
  Optional<List<Expression>> inChild(List<Expression> values) {
    return Optional.empty();
  }
}
