package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;

/**
 * One column of a set of keys, as a condition short enough for a scan: a list or a few ranges.
 *
 * @param values the list, or the two ends of each range in turn. Empty if nothing is known.
 */
record KeyBounds(Form form, List<Expression> values, boolean hasNull) {
  /** How to read the values. */
  enum Form {
    LIST,
    RANGES,
    UNKNOWN
  }

  /** Paimon takes a longer list less well than ranges. */
  private static final int LONGEST_LIST = 20;

  private static final int MOST_RANGES = 4;

  /** A gap counts if it is at least this share of the whole range. */
  private static final double WIDE_GAP = 0.05;

  static KeyBounds of(List<InternalRow> keys, int column, DataType type) {
    boolean hasNull = keys.stream().anyMatch(key -> key.isNullAt(column));
    if (!prunes(type)) {
      return new KeyBounds(Form.UNKNOWN, List.of(), hasNull);
    }
    List<Object> sorted =
        keys.stream()
            .filter(key -> !key.isNullAt(column))
            .map(key -> key.get(column, type))
            .distinct()
            .sorted(TypeUtils.getInterpretedOrdering(type))
            .toList();
    return sorted.size() <= LONGEST_LIST
        ? new KeyBounds(Form.LIST, literals(sorted, type), hasNull)
        : new KeyBounds(Form.RANGES, literals(ends(sorted), type), hasNull);
  }

  /** For keys that are too many for the driver: the least and the greatest of each column. */
  static List<KeyBounds> ofMany(Run run, LogicalPlan keys) {
    List<Attribute> columns = ViewPlans.columnsOf(keys);
    List<Expression> extremes = new ArrayList<>();
    for (Attribute column : columns) {
      extremes.add(new Min(column).toAggregateExpression());
      extremes.add(new Max(column).toAggregateExpression());
      extremes.add(new Max(new IsNull(column)).toAggregateExpression());
    }
    Staged summary = run.stage(ViewPlans.aggregate(List.of(), Columns.named(extremes), keys));
    InternalRow row = ((LocalRelation) summary.plan()).data().head();
    List<KeyBounds> bounds = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      DataType type = columns.get(i).dataType();
      boolean hasNull = row.getBoolean(3 * i + 2);
      bounds.add(
          prunes(type) && !row.isNullAt(3 * i)
              ? new KeyBounds(
                  Form.RANGES,
                  literals(List.of(row.get(3 * i, type), row.get(3 * i + 1, type)), type),
                  hasNull)
              : new KeyBounds(Form.UNKNOWN, List.of(), hasNull));
    }
    return bounds;
  }

  boolean isExact() {
    return form == Form.LIST;
  }

  /** True for each of the keys, and for few other values. */
  Expression test(Expression value) {
    List<Expression> options = new ArrayList<>();
    switch (form) {
      case UNKNOWN -> {
        return Literal.TrueLiteral();
      }
      case LIST ->
          options.addAll(values.isEmpty() ? List.of() : List.of(new In(value, Scala.seq(values))));
      case RANGES -> {
        for (int i = 0; i < values.size(); i += 2) {
          options.add(
              new And(
                  new GreaterThanOrEqual(value, values.get(i)),
                  new LessThanOrEqual(value, values.get(i + 1))));
        }
      }
    }
    if (hasNull) {
      options.add(new IsNull(value));
    }
    return Columns.any(options);
  }

  /** The ends of the ranges that the widest gaps leave. */
  private static List<Object> ends(List<Object> sorted) {
    int last = sorted.size() - 1;
    List<Object> ends = new ArrayList<>(List.of(sorted.get(0)));
    if (sorted.get(0) instanceof Number) {
      double[] numbers = sorted.stream().mapToDouble(it -> ((Number) it).doubleValue()).toArray();
      IntStream.range(0, last)
          .filter(i -> numbers[i + 1] - numbers[i] > WIDE_GAP * (numbers[last] - numbers[0]))
          .boxed()
          .sorted(Comparator.comparingDouble(i -> numbers[i] - numbers[i + 1]))
          .limit(MOST_RANGES - 1)
          .sorted()
          .forEach(i -> ends.addAll(sorted.subList(i, i + 2)));
    }
    ends.add(sorted.get(last));
    return ends;
  }

  private static List<Expression> literals(List<Object> values, DataType type) {
    return values.stream().<Expression>map(value -> new Literal(value, type)).toList();
  }

  /** Whether Paimon's statistics order the type as Spark does. */
  private static boolean prunes(DataType type) {
    return type instanceof IntegralType
        || type instanceof DecimalType
        || type instanceof DatetimeType
        || type.equals(DataTypes.StringType)
        || type.equals(DataTypes.BooleanType);
  }
}
