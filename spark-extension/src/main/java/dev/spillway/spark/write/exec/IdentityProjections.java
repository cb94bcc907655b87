package dev.spillway.spark.write.exec;

import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.ArrayTransform;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * Recognises expressions that only copy a value. Resolving an INSERT adds many: it renames columns,
 * and rebuilds structs and arrays field by field even when nothing in them changes.
 */
final class IdentityProjections {
  private IdentityProjections() {}

  /**
   * The innermost expression with the same value as a column, which may be the column itself.
   *
   * @param nullIsRejected whether a null check on the whole column may be dropped
   */
  static Expression sourceOfColumn(Expression column, boolean nullIsRejected) {
    Expression source = sourceOf(column);
    return nullIsRejected && source instanceof AssertNotNull check
        ? sourceOf(check.child())
        : source;
  }

  private static Expression sourceOf(Expression value) {
    if (value instanceof Alias alias) {
      return sourceOf(alias.child());
    } else if (value instanceof Cast cast
        && DataType.equalsStructurally(cast.child().dataType(), cast.dataType(), true)) {
      return sourceOf(cast.child());
    } else if (value instanceof ArrayTransform each
        && each.function() instanceof LambdaFunction lambda
        && sourceOf(lambda.function()).semanticEquals((Expression) lambda.arguments().head())) {
      return sourceOf(each.argument());
    } else if (value instanceof CreateNamedStruct struct) {
      // A copy of a null struct would be a struct of nulls.
      return rebuiltFrom(struct).filter(source -> !source.nullable()).orElse(value);
    } else if (value instanceof If choice
        && choice.predicate() instanceof IsNull isNull
        && choice.trueValue() instanceof Literal literal
        && literal.value() == null
        && choice.falseValue() instanceof CreateNamedStruct struct) {
      return rebuiltFrom(struct).filter(isNull.child()::semanticEquals).orElse(value);
    }
    return value;
  }

  /** The struct whose fields these are, all of them and in order. */
  private static Optional<Expression> rebuiltFrom(CreateNamedStruct struct) {
    List<Expression> fields = Scala.list(struct.valExprs());
    Optional<Expression> source = Optional.empty();
    for (int i = 0; i < fields.size(); i++) {
      if (!(sourceOf(fields.get(i)) instanceof GetStructField field)
          || field.ordinal() != i
          || (source.isPresent() && !source.get().semanticEquals(field.child()))) {
        return Optional.empty();
      }
      source = Optional.of(field.child());
    }
    return source.filter(whole -> ((StructType) whole.dataType()).size() == fields.size());
  }
}
