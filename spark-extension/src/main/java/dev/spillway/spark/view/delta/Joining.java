package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * What the rules of joins share. Each side's delta is computed first, and narrows the other side.
 */
abstract class Joining extends Node {
  /** An input, with its halves of the condition's equalities. */
  record Side(Node node, List<Expression> keys) {
    /** Whether a row of the other side matches one row at most. */
    boolean isUnique() {
      return node.shape
          .key()
          .filter(key -> key.stream().allMatch(it -> Columns.has(keys, it)))
          .isPresent();
    }

    LogicalPlan rows(Run run, Version version, KeySet among) {
      return node.rows(run, version, keys, among);
    }

    KeySet keysOf(Run run, Staged rows) {
      return KeySet.of(run, rows.plan(), keys);
    }
  }

  final Side left;
  final Side right;
  final JoinType type;
  final Optional<Expression> condition;

  Joining(
      Side left,
      Side right,
      JoinType type,
      Optional<Expression> condition,
      Optional<List<Attribute>> key) {
    super(shapeOf(left.node.shape, right.node.shape, type, key));
    this.left = left;
    this.right = right;
    this.type = type;
    this.condition = condition;
    List<Expression> tested = condition.stream().toList();
    left.node.shape.requireSteady(tested, "joins on");
    right.node.shape.requireSteady(tested, "joins on");
  }

  static Node of(Join join, Node leftNode, Node rightNode) {
    List<List<Expression>> keys = ViewPlans.equalities(join);
    var left = new Side(leftNode, keys.get(0));
    var right = new Side(rightNode, keys.get(1));
    Optional<Expression> condition = Scala.optional(join.condition());
    JoinType type = join.joinType();
    if (type instanceof InnerLike) {
      return new InnerJoin(left, right, condition);
    } else if (type.equals(FullOuter$.MODULE$)) {
      return FullJoin.of(left, right, condition);
    } else if (type.equals(RightOuter$.MODULE$)) {
      return new LeftJoin(right, left, LeftOuter$.MODULE$, condition);
    }
    return new LeftJoin(left, right, type, condition);
  }

  static Optional<List<Attribute>> bothKeys(Side left, Side right) {
    return left.node
        .shape
        .key()
        .flatMap(one -> right.node.shape.key().map(other -> Columns.concat(one, other)));
  }

  private static Shape shapeOf(
      Shape left, Shape right, JoinType type, Optional<List<Attribute>> key) {
    List<Attribute> columns =
        ViewPlans.columnsOf(
            ViewPlans.join(
                ViewPlans.values(left.columns(), List.of()),
                false,
                ViewPlans.values(right.columns(), List.of()),
                false,
                type,
                Optional.empty()));
    Set<ExprId> unsteady = new HashSet<>(left.unsteady());
    unsteady.addAll(right.unsteady());
    return new Shape(columns, key.map(it -> Columns.pick(it, columns)), unsteady);
  }

  @Override
  final LogicalPlan rows(Run run, Version version) {
    return join(left.node.rows(run, version), right.node.rows(run, version));
  }

  final LogicalPlan join(LogicalPlan leftRows, LogicalPlan rightRows) {
    return ViewPlans.join(leftRows, false, rightRows, false, type, condition);
  }

  /** A join of one side's delta as a delta. */
  final LogicalPlan withSignOf(Staged delta, LogicalPlan joined) {
    return Catalyst.project(Columns.concat(columns(), List.of(Columns.last(delta.plan()))), joined);
  }

  @Override
  final Estimate estimate(Run run) {
    return left.node.estimate(run).joinedTo(right.node.estimate(run), !left.keys.isEmpty());
  }
}
