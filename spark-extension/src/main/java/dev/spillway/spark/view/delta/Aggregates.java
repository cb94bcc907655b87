package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileBase;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;

/** What the rules know of aggregate functions. */
final class Aggregates {
  /** Up to this precision, Spark averages decimals as doubles. */
  private static final int AVERAGED_AS_DOUBLE = 11;

  private static final DataType ANY_LONG = DataTypes.createDecimalType(20, 0);

  private Aggregates() {}

  /** Whether the same rows give the same value in any order. */
  static boolean ignoresOrder(Expression call) {
    AggregateFunction function = ((AggregateExpression) call).aggregateFunction();
    if (function instanceof Sum sum) {
      return isExact(sum.child().dataType()) && !ViewPlans.isTry(sum);
    } else if (function instanceof Average average) {
      // Spark adds integers as doubles, which is exact only while they are small.
      DataType type = average.child().dataType();
      return isExact(type) && !type.equals(DataTypes.LongType) && !ViewPlans.isTry(average);
    }
    return function instanceof Count
        || function instanceof Min
        || function instanceof Max
        || function instanceof BitAggregate
        || function instanceof PercentileBase
        || function instanceof HyperLogLogPlusPlus;
  }

  /** Whether a stored value and the changes give the next value, but for a lost extreme. */
  static boolean isRunning(Expression call) {
    var aggregate = (AggregateExpression) call;
    AggregateFunction function = aggregate.aggregateFunction();
    return !aggregate.isDistinct()
        && aggregate.filter().isEmpty()
        && ignoresOrder(call)
        && (function instanceof Count
            || function instanceof Sum
            || function instanceof Min
            || function instanceof Max);
  }

  static Expression count(Expression value) {
    return new Count(Scala.seqOf(value.nullable() ? value : ViewPlans.literal(1)))
        .toAggregateExpression();
  }

  /** The column that has this aggregate, which is added if there is none. */
  static Attribute columnFor(Expression call, List<Alias> known) {
    int index = Columns.indexOf(known.stream().map(Alias::child).toList(), call);
    if (index < 0) {
      index = known.size();
      known.add(Catalyst.alias(call, "aggregate"));
    }
    return known.get(index).toAttribute();
  }

  /**
   * The same value from running aggregates, where it can be had so: with no FILTER and no average.
   */
  static Expression inParts(AggregateExpression call, Function<Expression, Attribute> column) {
    AggregateFunction function = call.aggregateFunction();
    boolean skipsNulls =
        function instanceof Count
            || function instanceof Sum
            || function instanceof Average
            || function instanceof Min
            || function instanceof Max;
    if (call.isDistinct() || !skipsNulls || ViewPlans.isTry(function)) {
      return column.apply(call);
    }
    if (call.filter().isDefined()) {
      function =
          (AggregateFunction)
              function.mapChildren(it -> new If(call.filter().get(), it, Columns.nullOf(it)));
    }
    return function instanceof Average average && isExact(average.child().dataType())
        ? average(average, column)
        : column.apply(function.toAggregateExpression());
  }

  private static Expression average(Average average, Function<Expression, Attribute> column) {
    Expression value = average.child();
    Expression wide =
        value.dataType().equals(DataTypes.LongType) ? ViewPlans.tryCast(value, ANY_LONG) : value;
    Attribute sum = column.apply(ViewPlans.sum(wide, SQLConf.get().ansiEnabled()));
    Attribute count = column.apply(count(value));
    Expression quotient;
    if (!(value.dataType() instanceof DecimalType decimal)) {
      quotient = new Divide(asDouble(sum), asDouble(count));
    } else if (decimal.precision() <= AVERAGED_AS_DOUBLE) {
      // Spark's own steps, since they round a half otherwise than an exact division does.
      var unit = BigDecimal.TEN.pow(decimal.scale());
      Expression unscaled = asDouble(new Multiply(sum, ViewPlans.literal(unit)));
      Expression mean =
          new Divide(new Divide(unscaled, asDouble(count)), ViewPlans.literal(unit.doubleValue()));
      quotient = ViewPlans.tryCast(mean, average.dataType());
    } else {
      Map<Expression, Expression> buffer = Map.of(average.sum(), sum, average.count(), count);
      quotient =
          Trees.replace(
              average.evaluateExpression(), part -> Optional.ofNullable(buffer.get(part)));
    }
    return new If(new EqualTo(count, ViewPlans.literal(0L)), Columns.nullOf(quotient), quotient);
  }

  private static Expression asDouble(Expression number) {
    return ViewPlans.tryCast(number, DataTypes.DoubleType);
  }

  private static boolean isExact(DataType type) {
    return type instanceof IntegralType || type instanceof DecimalType;
  }
}
