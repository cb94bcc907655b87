package dev.spillway.spark.shim;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeMap$;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.RaiseError;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys$;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.UpdateAction;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.ObjectType;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.math.BigInt;
import scala.reflect.ClassTag;

/** New nodes of Catalyst. Java must give every default argument, and versions add some. */
public final class Catalyst {
  private Catalyst() {}

  /** One equality of a join's condition. */
  public record JoinKey(Expression left, Expression right) {}

  public static Alias alias(Expression value, String name) {
    return new Alias(
        value,
        name,
        NamedExpression.newExprId(),
        Scala.seq(List.of()),
        Option.empty(),
        Scala.seq(List.of()));
  }

  /** A new column that may be null at any depth. */
  public static Attribute column(String name, DataType type) {
    return new AttributeReference(
        name,
        type.asNullable(),
        true,
        Metadata.empty(),
        NamedExpression.newExprId(),
        Scala.seq(List.of()));
  }

  public static LogicalPlan project(List<? extends NamedExpression> columns, LogicalPlan child) {
    return new Project(Scala.seq(List.copyOf(columns)), child);
  }

  public static LogicalPlan union(LogicalPlan first, LogicalPlan second) {
    return new Union(Scala.seq(List.of(first, second)), false, false);
  }

  public static UpdateAction update(Option<Expression> condition, Seq<Assignment> assignments) {
    return new UpdateAction(condition, assignments);
  }

  public static MergeRows.Instruction keep(Expression condition, List<Expression> row) {
    return new MergeRows.Keep(condition, Scala.seq(row));
  }

  /** An expression of this type that fails with the message. */
  public static Expression raise(String message, DataType type) {
    var error = new RaiseError(Literal.create(message, DataTypes.StringType));
    return error.copy(error.errorClass(), error.errorParms(), type);
  }

  /** Calls a public method, which never returns null. */
  public static Expression call(
      Serializable target, String method, DataType type, Expression argument) {
    return invoke(target, method, type, argument, true);
  }

  /** The same for a method that returns a boolean. The optimizer neither moves nor drops it. */
  public static Expression test(Serializable target, String method, Expression argument) {
    return invoke(target, method, DataTypes.BooleanType, argument, false);
  }

  private static Expression invoke(
      Serializable target, String method, DataType type, Expression argument, boolean pure) {
    return new Invoke(
        new Literal(target, new ObjectType(target.getClass())),
        method,
        type,
        Scala.seqOf(argument),
        Scala.seq(List.of()),
        /* propagateNull= */ false,
        /* returnNullable= */ false,
        /* isDeterministic= */ pure);
  }

  /** The analyzer's rules then pass over the plan. */
  public static void endAnalysisOf(LogicalPlan plan) {
    plan.setAnalyzed();
  }

  /** Runs jobs as an execution of the query, which listeners, observations and the UI then see. */
  public static <T> T inExecution(QueryExecution query, String name, Supplier<T> jobs) {
    return SQLExecution.withNewExecutionId(query, Option.apply(name), jobs::get);
  }

  /**
   * The equalities on which Spark will join the columns of two plans. Its optimizer finds some that
   * the condition does not state, and drops others.
   */
  public static List<JoinKey> keysOf(
      SparkSession session, LogicalPlan left, LogicalPlan right, Expression condition) {
    RDD<InternalRow> none = session.sparkContext().emptyRDD(ClassTag.apply(InternalRow.class));
    var join =
        new Join(
            scanOf(session, Scala.list(left.output()), none),
            scanOf(session, Scala.list(right.output()), none),
            JoinType.apply("full"),
            Option.apply(condition),
            JoinHint.NONE());
    return Scala.optional(
            session.sessionState().optimizer().execute(join).find(Join.class::isInstance))
        .map(optimized -> keysOf((Join) optimized))
        .orElse(List.of());
  }

  private static List<JoinKey> keysOf(Join join) {
    var parts = ExtractEquiJoinKeys$.MODULE$.unapply(join);
    if (parts.isEmpty()) {
      return List.of();
    }
    List<Expression> left = Scala.list(parts.get()._2());
    List<Expression> right = Scala.list(parts.get()._3());
    return IntStream.range(0, left.size())
        .mapToObj(i -> new JoinKey(left.get(i), right.get(i)))
        .toList();
  }

  public static LogicalPlan scanOf(
      SparkSession session, List<Attribute> columns, RDD<InternalRow> rows) {
    return scanOf(session, columns, rows, Option.empty());
  }

  /** The same, with a size from which Spark can choose a join. */
  public static LogicalPlan scanOf(
      SparkSession session, List<Attribute> columns, RDD<InternalRow> rows, long bytes) {
    var size =
        new Statistics(
            new BigInt(BigInteger.valueOf(bytes)),
            Option.empty(),
            AttributeMap$.MODULE$.empty(),
            false);
    return scanOf(session, columns, rows, Option.apply(size));
  }

  private static LogicalPlan scanOf(
      SparkSession session,
      List<Attribute> columns,
      RDD<InternalRow> rows,
      Option<Statistics> size) {
    return new LogicalRDD(
        Scala.seq(columns),
        rows,
        new UnknownPartitioning(0),
        Scala.seq(List.of()),
        false,
        Option.empty(),
        (org.apache.spark.sql.classic.SparkSession) session,
        size,
        Option.empty());
  }
}
