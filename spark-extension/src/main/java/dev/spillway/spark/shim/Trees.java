package dev.spillway.spark.shim;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.runtime.AbstractPartialFunction;

/** Walks of Catalyst's trees, with Java's functions. */
public final class Trees {
  private Trees() {}

  /** The plan's nodes and those of its subqueries, parents first. */
  public static List<LogicalPlan> nodes(LogicalPlan plan) {
    List<LogicalPlan> all = new ArrayList<>(List.of(plan));
    Scala.list(plan.subqueries()).forEach(subquery -> all.addAll(nodes(subquery)));
    Scala.list(plan.children()).forEach(child -> all.addAll(nodes(child)));
    return all;
  }

  /** The expression and all that is below it, parents first. */
  public static Stream<Expression> parts(Expression expression) {
    return Stream.concat(
        Stream.of(expression), Scala.list(expression.children()).stream().flatMap(Trees::parts));
  }

  /** Every part of the expressions of this one node. */
  public static Stream<Expression> parts(LogicalPlan node) {
    return Scala.list(node.expressions()).stream().flatMap(Trees::parts);
  }

  /** Replaces the topmost parts for which the function has a value. */
  public static Expression replace(
      Expression expression, Function<Expression, Optional<? extends Expression>> replacement) {
    Optional<? extends Expression> found = replacement.apply(expression);
    return found.isPresent()
        ? found.get()
        : expression.mapChildren(child -> replace(child, replacement));
  }

  /** Rewrites each node, also in subqueries, children first. */
  public static LogicalPlan rewrite(LogicalPlan plan, UnaryOperator<LogicalPlan> rewriter) {
    return plan.transformUpWithSubqueries(total(rewriter));
  }

  /** Rewrites the nodes that are not analyzed yet, children first. */
  public static LogicalPlan resolve(LogicalPlan plan, UnaryOperator<LogicalPlan> rewriter) {
    return plan.resolveOperatorsUp(total(rewriter));
  }

  private static AbstractPartialFunction<LogicalPlan, LogicalPlan> total(
      UnaryOperator<LogicalPlan> rewriter) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(LogicalPlan node) {
        return true;
      }

      @Override
      public LogicalPlan apply(LogicalPlan node) {
        return rewriter.apply(node);
      }
    };
  }
}
