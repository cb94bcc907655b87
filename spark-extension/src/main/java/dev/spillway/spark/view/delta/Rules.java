package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import dev.spillway.spark.view.PlanText;
import dev.spillway.spark.view.Source;
import dev.spillway.spark.view.ViewQuery;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Collate;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.Cross$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.util.SchemaUtils;

/** Finds the rule for each operator of a simplified plan. */
final class Rules {
  private final ViewQuery query;
  private final Set<ExprId> used;

  private Rules(ViewQuery query, LogicalPlan plan) {
    this.query = query;
    this.used = PlanText.usedIn(plan);
  }

  /**
   * The root of the rules. It has the plan's columns, and a key if one can be derived.
   *
   * @throws NoRule if an operator has none
   */
  static Node of(ViewQuery query, LogicalPlan simplified) {
    var rules = new Rules(query, simplified);
    LogicalPlan plan = withoutOrder(simplified);
    Node keyed = rules.node(plan, true, true);
    return keyed.shape.key().isPresent() ? keyed : rules.node(plan, false, true);
  }

  /** A table has no order. */
  private static LogicalPlan withoutOrder(LogicalPlan plan) {
    if (plan instanceof Sort sort) {
      return withoutOrder(sort.child());
    }
    return plan instanceof Project ? plan.mapChildren(Rules::withoutOrder) : plan;
  }

  /**
   * The rule for one operator.
   *
   * @param withKey whether to carry a key's columns along where the query drops them
   * @param atTop whether only filters and projections follow
   */
  private Node node(LogicalPlan plan, boolean withKey, boolean atTop) {
    Optional<Source> source = query.sourceOf(plan);
    List<Attribute> columns = ViewPlans.columnsOf(plan);
    if (source.isPresent()) {
      return Scan.of(
          source.get(),
          columns.stream().filter(it -> used.contains(it.exprId())).toList(),
          withKey);
    }
    if (Trees.parts(plan).anyMatch(Rules::isCollated)) {
      throw new NoRule("the query has strings with a collation");
    }
    Optional<Expression> subquery =
        Trees.parts(plan).filter(SubqueryExpression.class::isInstance).findFirst();
    if (subquery.isPresent()) {
      return node(joinedTo(plan, subquery.get()), withKey, atTop);
    }
    if (plan instanceof Project project) {
      return Projection.of(
          Scala.list(project.projectList()), node(project.child(), withKey, atTop), withKey);
    } else if (plan instanceof Filter filter) {
      Node child = node(filter.child(), withKey, atTop);
      // At the top, each touched group is simply written again.
      if (!atTop || Storage.groupingUnder(child).isEmpty()) {
        child.shape.requireSteady(List.of(filter.condition()), "filters on");
      }
      return new Selection(filter.condition(), child);
    } else if (plan instanceof Generate generate) {
      return Generation.of(generate, node(generate.child(), withKey, false), withKey);
    } else if (plan instanceof Expand expand) {
      return new Expansion(expand, node(expand.child(), false, false));
    } else if (plan instanceof Union union) {
      return UnionAll.of(
          union,
          Scala.list(union.children()).stream().map(it -> node(it, withKey, false)).toList(),
          withKey);
    } else if (plan instanceof Join join) {
      boolean showsRight = join.right().outputSet().subsetOf(join.outputSet());
      return Joining.of(
          join,
          node(join.left(), withKey, false),
          node(join.right(), withKey && showsRight, false));
    } else if (plan instanceof Aggregate aggregate) {
      return Grouping.of(aggregate, node(aggregate.child(), false, false), withKey);
    } else if (plan instanceof Window window) {
      return Windowing.of(window, node(window.child(), withKey, false));
    } else if (plan instanceof RepartitionOperation || plan instanceof RebalancePartitions) {
      return node(plan.children().head(), withKey, atTop);
    } else if (plan.children().isEmpty()) {
      return new Constant(plan);
    }
    throw new NoRule("the query has " + describe(plan));
  }

  /** A filter or a projection with a subquery of exactly one row, as one over a cross join. */
  private static LogicalPlan joinedTo(LogicalPlan plan, Expression subquery) {
    if (!(subquery instanceof ScalarSubquery scalar
        && scalar.children().isEmpty()
        && hasOneRow(scalar.plan())
        && (plan instanceof Filter || plan instanceof Project))) {
      throw new NoRule(
          "the query has a subquery that is neither a join nor an aggregate of all rows");
    }
    LogicalPlan value = Columns.select(ViewPlans.columnsOf(scalar.plan()), scalar.plan());
    return plan.mapChildren(
            child -> ViewPlans.join(child, false, value, false, Cross$.MODULE$, Optional.empty()))
        .mapExpressions(
            whole ->
                Trees.replace(
                    whole,
                    part ->
                        Optional.of(Columns.last(value)).filter(unused -> part.equals(scalar))));
  }

  private static boolean hasOneRow(LogicalPlan plan) {
    return plan instanceof Project project
        ? hasOneRow(project.child())
        : plan instanceof Aggregate aggregate && aggregate.groupingExpressions().isEmpty();
  }

  /** Equal strings can then differ, and a table does not keep the collation. */
  private static boolean isCollated(Expression part) {
    return (part instanceof Collate
            || part instanceof Cast
            || part instanceof Attribute
            || part instanceof Literal)
        && SchemaUtils.hasNonUTF8BinaryCollation(part.dataType());
  }

  private static String describe(LogicalPlan plan) {
    if (plan instanceof GlobalLimit || plan instanceof LocalLimit || plan instanceof Offset) {
      return "a LIMIT or an OFFSET";
    }
    return plan instanceof Sort ? "a sorted subquery" : "the operator " + plan.nodeName();
  }
}
