package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Scala;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.collection.immutable.Seq;

/**
 * Pads a target's CHAR values where a statement reads them, as Spark does for a query. Values that
 * are only carried over stay as stored: with padding that another engine left out, a key would be
 * another key.
 */
record CharColumns(DataSourceV2Relation target) {
  /** The target's columns, without the mark that would have Spark pad all of their values. */
  Seq<AttributeReference> asStored() {
    return Scala.seq(
        Scala.list(target.output()).stream().map(CharVarcharUtils::cleanAttrMetadata).toList());
  }

  static Expression padded(Attribute column) {
    return CharVarcharUtils.addPaddingForScan(column);
  }

  Expression read(Expression expression) {
    if (!target.conf().readSideCharPadding()) {
      return expression;
    } else if (expression instanceof Attribute column) {
      return target.outputSet().contains(column) ? padded(column) : column;
    } else if (expression instanceof SubqueryExpression subquery) {
      return subquery.withNewPlan(inSubquery(subquery.plan())).mapChildren(this::read);
    }
    return expression.mapChildren(this::read);
  }

  private LogicalPlan inSubquery(LogicalPlan plan) {
    return plan.mapChildren(this::inSubquery).mapExpressions(this::inSubquery);
  }

  private Expression inSubquery(Expression expression) {
    if (expression instanceof OuterReference outer && outer.e() instanceof Attribute column) {
      return replaced(read(column), column, outer);
    }
    return expression.mapChildren(this::inSubquery);
  }

  private static Expression replaced(Expression expression, Expression part, Expression with) {
    return expression.equals(part)
        ? with
        : expression.mapChildren(child -> replaced(child, part, with));
  }
}
