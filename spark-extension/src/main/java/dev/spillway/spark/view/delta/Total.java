package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;

/** The arithmetic of a running count, sum, minimum or maximum. */
final class Total {
  private static final Expression ZERO = ViewPlans.literal(0L);

  private Total() {}

  /** The count of rows, these aggregates, and for each sum the count that says when it is null. */
  static List<Alias> neededFor(List<Alias> aggregates) {
    List<Alias> all = new ArrayList<>(aggregates);
    Attribute rows = Aggregates.columnFor(Aggregates.count(ZERO), all);
    for (Alias aggregate : aggregates) {
      if (functionOf(aggregate) instanceof Sum sum) {
        Aggregates.columnFor(Aggregates.count(sum.child()), all);
      }
    }
    all.add(0, all.remove(Columns.indexOf(Columns.of(all), rows)));
    return all;
  }

  /** The total of one row by itself. */
  static Expression ofRow(Alias total) {
    AggregateFunction function = functionOf(total);
    List<Expression> arguments = Scala.list(function.children());
    if (function instanceof Count) {
      return new If(
          Columns.any(arguments.stream().<Expression>map(IsNull::new).toList()),
          ZERO,
          ViewPlans.literal(1L));
    }
    return function instanceof Sum
        ? ViewPlans.tryCast(arguments.get(0), total.dataType())
        : arguments.get(0);
  }

  private static AggregateFunction functionOf(Alias total) {
    return ((AggregateExpression) total.child()).aggregateFunction();
  }

  /** Expressions over one group of rows of totals: the stored one with sign 0, and the delta's. */
  static final class Merge {
    private final List<Alias> totals;
    private final List<Attribute> values;
    private final Attribute sign;
    private final List<Alias> aggregates = new ArrayList<>();

    Merge(List<Alias> totals, List<Attribute> values, Attribute sign) {
      this.totals = totals;
      this.values = values;
      this.sign = sign;
    }

    /** What the expressions that were asked for so far are made of. */
    List<Alias> aggregates() {
      return aggregates;
    }

    Expression next(int total) {
      AggregateFunction function = functionOf(totals.get(total));
      Attribute value = values.get(total);
      Expression goes = new LessThan(sign, ViewPlans.literal(0));
      if (function instanceof Count) {
        Expression count = of(ViewPlans.sum(new If(goes, Negation.of(value, true), value), true));
        return new Coalesce(Scala.seq(List.of(count, ZERO)));
      } else if (function instanceof Sum sum) {
        boolean strict = ViewPlans.failsOnOverflow(sum);
        Expression wide =
            of(ViewPlans.sum(new If(goes, Negation.of(value, strict), value), strict));
        return nullIfNone(next(countOf(sum)), ViewPlans.tryCast(wide, value.dataType()));
      }
      return nullIfNone(next(0), extreme(total, new Not(goes)));
    }

    /** Whether only the group's rows can tell its totals. */
    Expression isInDoubt() {
      List<Expression> doubts = new ArrayList<>();
      for (int i = 0; i < totals.size(); i++) {
        AggregateFunction function = functionOf(totals.get(i));
        if (function instanceof Sum sum) {
          // Without ANSI mode, a sum that overflows is null.
          doubts.add(new And(new IsNull(next(i)), new GreaterThan(next(countOf(sum)), ZERO)));
          doubts.add(new And(new IsNull(stored(i)), new GreaterThan(stored(countOf(sum)), ZERO)));
        } else if (!(function instanceof Count)) {
          doubts.add(new EqualTo(next(i), extreme(i, new LessThan(sign, ViewPlans.literal(0)))));
        }
      }
      return new EqualNullSafe(
          new And(new GreaterThan(next(0), ZERO), Columns.any(doubts)), Literal.TrueLiteral());
    }

    Expression differs() {
      List<Expression> changes = new ArrayList<>(List.of(isInDoubt()));
      IntStream.range(0, totals.size())
          .forEach(i -> changes.add(new Not(new EqualNullSafe(next(i), stored(i)))));
      return new And(
          new Or(new IsNotNull(stored(0)), new GreaterThan(next(0), ZERO)), Columns.any(changes));
    }

    private Expression stored(int total) {
      return of(
          new Max(where(new EqualTo(sign, ViewPlans.literal(0)), total)).toAggregateExpression());
    }

    private Expression extreme(int total, Expression among) {
      Expression value = where(among, total);
      return of(
          (functionOf(totals.get(total)) instanceof Min ? new Min(value) : new Max(value))
              .toAggregateExpression());
    }

    private Expression where(Expression condition, int total) {
      return new If(condition, values.get(total), Columns.nullOf(values.get(total)));
    }

    private int countOf(Sum sum) {
      return Columns.indexOf(
          totals.stream().map(Alias::child).toList(), Aggregates.count(sum.child()));
    }

    private static Expression nullIfNone(Expression count, Expression value) {
      return new If(new EqualTo(count, ZERO), Columns.nullOf(value), value);
    }

    private Expression of(Expression aggregate) {
      return Aggregates.columnFor(aggregate, aggregates);
    }
  }
}
