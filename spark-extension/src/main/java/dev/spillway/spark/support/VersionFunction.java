package dev.spillway.spark.support;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.parquet.write.SpillwayVersion;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Shells;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import scala.Tuple3;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;

/** The function {@code spillway_version()}. */
public final class VersionFunction extends AbstractFunction1<Seq<Expression>, Expression> {
  private static final String NAME = "spillway_version";
  private static final String USAGE = "_FUNC_() - Gives the version of Spillway's jar.";

  private VersionFunction() {}

  public static void inject(SparkSessionExtensions extensions) {
    var info =
        new ExpressionInfo(
            VersionFunction.class.getName(), null, NAME, USAGE, "", "", "", "", "", "", "");
    extensions.injectFunction(
        new Tuple3<>(new FunctionIdentifier(NAME), info, new VersionFunction()));
  }

  @Override
  public Expression apply(Seq<Expression> arguments) {
    return Shells.reporting(
        () -> {
          if (arguments.nonEmpty()) {
            throw new SpillwayException(
                "Cannot run %s: it takes no argument. Call it as %1$s().".formatted(NAME));
          }
          return Catalyst.alias(
              Literal.create(SpillwayVersion.current(), DataTypes.StringType), NAME + "()");
        });
  }
}
