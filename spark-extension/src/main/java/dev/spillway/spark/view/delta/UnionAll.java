package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.types.DataTypes;

/** Δ(A ∪ B) = ΔA ∪ ΔB. A row's key is its branch's number and its key there. */
final class UnionAll extends Node {
  private final List<Node> branches;

  private UnionAll(List<Node> branches, Shape shape) {
    super(shape);
    this.branches = branches;
  }

  static UnionAll of(Union node, List<Node> children, boolean withKey) {
    List<List<Expression>> values = new ArrayList<>();
    Scala.list(node.children())
        .forEach(child -> values.add(new ArrayList<>(ViewPlans.columnsOf(child))));
    List<Attribute> columns = new ArrayList<>(ViewPlans.columnsOf(node));
    boolean keyed = withKey && children.stream().allMatch(child -> child.shape.key().isPresent());
    Optional<List<Attribute>> key =
        keyed ? Optional.of(addKey(children, values, columns)) : Optional.empty();

    List<Node> branches = new ArrayList<>();
    Set<ExprId> unsteady = new HashSet<>();
    for (int i = 0; i < children.size(); i++) {
      Node branch = Projection.of(Columns.named(values.get(i)), children.get(i), false);
      branches.add(branch);
      IntStream.range(0, columns.size())
          .filter(column -> !branch.shape.isSteady(branch.columns().subList(column, column + 1)))
          .forEach(column -> unsteady.add(columns.get(column).exprId()));
    }
    return new UnionAll(branches, new Shape(columns, key, unsteady));
  }

  /** A column that is a key in every branch serves all. Any other key gets a column of its own. */
  private static List<Attribute> addKey(
      List<Node> children, List<List<Expression>> values, List<Attribute> columns) {
    List<List<Attribute>> keys =
        children.stream().map(child -> child.shape.key().orElseThrow()).toList();
    List<Integer> shared =
        IntStream.range(0, columns.size())
            .filter(
                c ->
                    IntStream.range(0, keys.size())
                        .allMatch(b -> Columns.has(keys.get(b), values.get(b).get(c))))
            .boxed()
            .toList();
    List<Attribute> key = new ArrayList<>(shared.stream().map(columns::get).toList());
    int given = columns.size();
    columns.add(ViewPlans.column("branch", DataTypes.IntegerType, false));
    IntStream.range(0, keys.size())
        .forEach(branch -> values.get(branch).add(ViewPlans.literal(branch)));
    for (int branch = 0; branch < keys.size(); branch++) {
      List<Expression> served = shared.stream().map(values.get(branch)::get).toList();
      for (Attribute column : keys.get(branch)) {
        if (!Columns.has(served, column)) {
          columns.add(Catalyst.column(column.name(), column.dataType()));
          for (int other = 0; other < keys.size(); other++) {
            values.get(other).add(other == branch ? column : Columns.nullOf(column));
          }
        }
      }
    }
    key.addAll(columns.subList(given, columns.size()));
    return key;
  }

  @Override
  LogicalPlan rows(Run run, Version version) {
    return unite(branches.stream().map(branch -> branch.rows(run, version)).toList());
  }

  @Override
  Optional<LogicalPlan> delta(Run run) {
    List<LogicalPlan> deltas =
        branches.stream().flatMap(branch -> branch.delta(run).stream()).toList();
    return deltas.isEmpty() ? Optional.empty() : Optional.of(unite(deltas));
  }

  @Override
  Estimate estimate(Run run) {
    return branches.stream()
        .map(branch -> branch.estimate(run))
        .reduce(Estimate::plus)
        .orElseThrow();
  }

  /** Under this node's columns, whichever branch comes first. */
  private LogicalPlan unite(List<LogicalPlan> plans) {
    LogicalPlan union = ViewPlans.union(plans);
    List<NamedExpression> renamed = new ArrayList<>(ViewPlans.columnsOf(union));
    for (int i = 0; i < columns().size(); i++) {
      renamed.set(i, ViewPlans.aliasAs((Expression) renamed.get(i), columns().get(i)));
    }
    return Catalyst.project(renamed, union);
  }
}
