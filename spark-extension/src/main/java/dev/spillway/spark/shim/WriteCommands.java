package dev.spillway.spark.shim;

import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.write.Write;
import scala.Option;

/** Spark's three kinds of insert, each made from another command with its write already built. */
public final class WriteCommands {
  private WriteCommands() {}

  /** Empty until the insert's write is built, and for any other node. */
  public static Optional<Write> writeOf(LogicalPlan plan) {
    if (plan instanceof AppendData append) {
      return Scala.optional(append.write());
    } else if (plan instanceof OverwriteByExpression overwrite) {
      return Scala.optional(overwrite.write());
    } else if (plan instanceof OverwritePartitionsDynamic overwrite) {
      return Scala.optional(overwrite.write());
    }
    return Optional.empty();
  }

  public static LogicalPlan append(V2WriteCommand from, LogicalPlan query, Write write) {
    return new AppendData(
        from.table(), query, Scala.immutable(Map.of()), false, Option.apply(write), Option.empty());
  }

  /** Keeps the condition of an overwrite. Any other command replaces the whole table. */
  public static LogicalPlan overwrite(V2WriteCommand from, LogicalPlan query, Write write) {
    return new OverwriteByExpression(
        from.table(),
        from instanceof OverwriteByExpression given ? given.deleteExpr() : Literal.TrueLiteral(),
        query,
        Scala.immutable(Map.of()),
        false,
        Option.apply(write),
        Option.empty());
  }

  public static LogicalPlan overwritePartitions(
      V2WriteCommand from, LogicalPlan query, Write write) {
    return new OverwritePartitionsDynamic(
        from.table(), query, Scala.immutable(Map.of()), false, Option.apply(write));
  }
}
