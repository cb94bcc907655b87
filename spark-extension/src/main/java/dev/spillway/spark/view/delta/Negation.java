package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import java.math.BigDecimal;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;

/** The negative of a long decimal. Spark's own rounds it to 34 digits. */
record Negation(DecimalType type) implements ScalarFunction<Decimal> {
  private static final int EXACT_IN_SPARK = 34;

  static Expression of(Expression number, boolean failOnOverflow) {
    return number.dataType() instanceof DecimalType type && type.precision() > EXACT_IN_SPARK
        ? new ApplyFunctionExpression(new Negation(type), Scala.seqOf(number))
        : new UnaryMinus(number, failOnOverflow);
  }

  @Override
  public @Nullable Decimal produceResult(InternalRow input) {
    if (input.isNullAt(0)) {
      return null;
    }
    BigDecimal value = input.getDecimal(0, type.precision(), type.scale()).toJavaBigDecimal();
    return Decimal.apply(value.negate(), type.precision(), type.scale());
  }

  @Override
  public DataType[] inputTypes() {
    return new DataType[] {type};
  }

  @Override
  public DataType resultType() {
    return type;
  }

  @Override
  public String name() {
    return "spillway_negative";
  }
}
