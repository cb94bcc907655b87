package dev.spillway.spark.support;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import scala.Tuple3;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;

/** The table function {@code spillway_support('db.t')}, or {@code ('db')}. It reads no data. */
public final class SupportFunction extends AbstractFunction1<Seq<Expression>, LogicalPlan> {
  private static final String NAME = "spillway_support";
  private static final String USAGE =
      "_FUNC_(name) - Tells, for a Paimon table or for each one in a database, which operations"
          + " Spillway takes over, and what stands in the way of the others.";

  private SupportFunction() {}

  public static void inject(SparkSessionExtensions extensions) {
    var info =
        new ExpressionInfo(
            SupportFunction.class.getName(), null, NAME, USAGE, "", "", "", "", "", "", "");
    extensions.injectTableFunction(
        new Tuple3<>(new FunctionIdentifier(NAME), info, new SupportFunction()));
  }

  @Override
  public LogicalPlan apply(Seq<Expression> arguments) {
    return Shells.reporting(() -> report(SparkSession.active(), arguments));
  }

  private static LogicalPlan report(SparkSession session, Seq<Expression> arguments) {
    Settings settings = Settings.of(session);
    List<Row> rows =
        new NamedTables(NAME)
            .in(session, arguments).stream()
                .flatMap(table -> new TableReport(table, settings).rows().stream())
                .toList();
    List<Attribute> columns =
        List.copyOf(Scala.list(DataTypeUtils.toAttributes(TableReport.COLUMNS)));
    return LocalRelation.fromExternalRows(Scala.seq(columns), Scala.seq(rows));
  }
}
