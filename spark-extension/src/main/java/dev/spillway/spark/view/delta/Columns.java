package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** Small steps on lists of columns, which all the rules take. */
final class Columns {
  private Columns() {}

  static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
    List<T> both = new ArrayList<>(first);
    both.addAll(second);
    return both;
  }

  static List<Attribute> of(List<? extends NamedExpression> named) {
    return named.stream().map(NamedExpression::toAttribute).toList();
  }

  static Attribute last(LogicalPlan plan) {
    return plan.output().last();
  }

  static int indexOf(List<? extends Expression> columns, Expression wanted) {
    return IntStream.range(0, columns.size())
        .filter(i -> columns.get(i).semanticEquals(wanted))
        .findFirst()
        .orElse(-1);
  }

  static boolean has(List<? extends Expression> columns, Expression wanted) {
    return indexOf(columns, wanted) >= 0;
  }

  /** These columns as the others have them, which an outer join may have made nullable. */
  static List<Attribute> pick(List<Attribute> wanted, List<Attribute> from) {
    return wanted.stream().map(column -> from.get(indexOf(from, column))).toList();
  }

  static Stream<Attribute> usedBy(List<? extends Expression> values) {
    return values.stream().flatMap(value -> Scala.list(value.references().toSeq()).stream());
  }

  /** Whether the values need no other columns. */
  static boolean suffice(List<Attribute> columns, List<? extends Expression> values) {
    return usedBy(values).allMatch(used -> has(columns, used));
  }

  /** The value in terms of what these aliases stand for. */
  static Expression inline(Expression value, List<? extends NamedExpression> aliases) {
    Map<ExprId, Expression> meanings = new HashMap<>();
    for (NamedExpression named : aliases) {
      if (named instanceof Alias alias) {
        meanings.put(alias.exprId(), alias.child());
      }
    }
    return Trees.replace(
        value,
        part ->
            part instanceof Attribute it
                ? Optional.ofNullable(meanings.get(it.exprId()))
                : Optional.empty());
  }

  static List<Alias> named(List<? extends Expression> values) {
    return IntStream.range(0, values.size())
        .mapToObj(i -> Catalyst.alias(values.get(i), "c" + i))
        .toList();
  }

  /** The values under new names. */
  static LogicalPlan select(List<? extends Expression> values, LogicalPlan rows) {
    return Catalyst.project(named(values), rows);
  }

  /** The rows as a delta in which they all come, or all go. */
  static LogicalPlan signed(LogicalPlan rows, int sign) {
    Alias column = Catalyst.alias(ViewPlans.literal(sign), "sign");
    return Catalyst.project(concat(ViewPlans.columnsOf(rows), List.of(column)), rows);
  }

  static LogicalPlan difference(LogicalPlan after, LogicalPlan before) {
    return ViewPlans.union(List.of(signed(after, 1), signed(before, -1)));
  }

  /** The sum of these deltas. */
  static Optional<LogicalPlan> sum(List<LogicalPlan> terms) {
    return terms.isEmpty() ? Optional.empty() : Optional.of(ViewPlans.union(terms));
  }

  static Expression comes(Attribute sign) {
    return new GreaterThan(sign, ViewPlans.literal(0));
  }

  static Expression nullOf(Expression like) {
    return new Literal(null, like.dataType());
  }

  static Expression all(List<Expression> conditions) {
    return conditions.stream().reduce(And::new).orElse(Literal.TrueLiteral());
  }

  static Expression any(List<Expression> conditions) {
    return conditions.stream().reduce(Or::new).orElse(Literal.FalseLiteral());
  }

  static boolean isFloating(DataType type) {
    return type.equals(DataTypes.DoubleType) || type.equals(DataTypes.FloatType);
  }
}
