package dev.spillway.spark.shim;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Generator;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.RowNumber;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.optimizer.NormalizeFloatingNumbers$;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys$;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST$;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;

/** The nodes of Catalyst that a refresh builds. Java must give every default argument. */
public final class ViewPlans {
  private static final Option<HintInfo> BROADCAST =
      Option.apply(new HintInfo(Option.apply(BROADCAST$.MODULE$)));

  private ViewPlans() {}

  public static Attribute column(String name, DataType type, boolean nullable) {
    return new AttributeReference(
        name, type, nullable, Metadata.empty(), NamedExpression.newExprId(), Scala.seq(List.of()));
  }

  public static List<Attribute> columnsOf(LogicalPlan plan) {
    return Scala.list(plan.output());
  }

  /** The columns of a table, as a relation over it has them. */
  public static List<Attribute> columnsOf(StructType schema) {
    return Stream.of(schema.fields())
        .map(
            field ->
                column(
                    field.name(),
                    CharVarcharUtils.replaceCharVarcharWithString(field.dataType()),
                    field.nullable()))
        .toList();
  }

  /** The analyzer's rules leave it as it is. */
  public static LogicalPlan relation(Table table, List<Attribute> columns) {
    var relation =
        new DataSourceV2Relation(
            table,
            Scala.seq(columns.stream().map(AttributeReference.class::cast).toList()),
            Option.empty(),
            Option.empty(),
            CaseInsensitiveStringMap.empty());
    relation.setAnalyzed();
    return relation;
  }

  public static LogicalPlan withColumns(DataSourceV2Relation relation, List<Attribute> columns) {
    return relation.copy(
        relation.table(),
        Scala.seq(columns.stream().map(AttributeReference.class::cast).toList()),
        relation.catalog(),
        relation.identifier(),
        relation.options());
  }

  public static LogicalPlan values(List<Attribute> columns, List<InternalRow> rows) {
    return new LocalRelation(Scala.seq(columns), Scala.seq(rows), false, Option.empty());
  }

  public static LogicalPlan union(List<LogicalPlan> branches) {
    return branches.size() == 1 ? branches.get(0) : new Union(Scala.seq(branches), false, false);
  }

  /** The groups, then the aggregates. */
  public static LogicalPlan aggregate(
      List<Attribute> groups, List<Alias> aggregates, LogicalPlan child) {
    List<NamedExpression> output = new ArrayList<>(groups);
    output.addAll(aggregates);
    return new Aggregate(Scala.seq(List.copyOf(groups)), Scala.seq(output), child, Option.empty());
  }

  public static LogicalPlan window(
      List<NamedExpression> functions,
      List<Expression> partition,
      List<SortOrder> order,
      LogicalPlan child) {
    return new Window(
        Scala.seq(functions), Scala.seq(partition), Scala.seq(order), child, Option.empty());
  }

  public static SortOrder ascending(Expression value) {
    return new SortOrder(value, Ascending$.MODULE$, NullsFirst$.MODULE$, Scala.seq(List.of()));
  }

  /** The child's rows, then each one's number from 1 among those with the same value. */
  public static LogicalPlan numbered(Attribute value, Attribute order, LogicalPlan child) {
    List<SortOrder> sort = List.of(ascending(order));
    var function = new RowNumber();
    var spec = new WindowSpecDefinition(Scala.seqOf(value), Scala.seq(sort), function.frame());
    Alias number = Catalyst.alias(new WindowExpression(function, spec), "number");
    return window(List.of(number), List.of(value), sort, child);
  }

  public static LogicalPlan generate(
      Generator generator, boolean outer, List<Attribute> generated, LogicalPlan child) {
    return new Generate(
        generator, Scala.seq(List.of()), outer, Option.empty(), Scala.seq(generated), child);
  }

  /** A join that broadcasts the sides that are said to be small, where its type allows. */
  public static Join join(
      LogicalPlan left,
      boolean smallLeft,
      LogicalPlan right,
      boolean smallRight,
      JoinType type,
      Optional<Expression> condition) {
    var hint =
        new JoinHint(
            smallLeft ? BROADCAST : Option.empty(), smallRight ? BROADCAST : Option.empty());
    return new Join(left, right, type, Option.apply(condition.orElse(null)), hint);
  }

  /** A cast between numbers that gives null where the value does not fit. */
  public static Expression tryCast(Expression number, DataType type) {
    return number.dataType().equals(type)
        ? number
        : new Cast(number, type, Option.empty(), EvalMode.TRY());
  }

  public static Expression sum(Expression value, boolean failOnOverflow) {
    return new Sum(value, failOnOverflow ? EvalMode.ANSI() : EvalMode.LEGACY())
        .toAggregateExpression();
  }

  public static boolean failsOnOverflow(Sum sum) {
    return sum.evalMode().equals(EvalMode.ANSI());
  }

  /** Whether this is {@code try_sum} or {@code try_avg}. */
  public static boolean isTry(AggregateFunction function) {
    return (function instanceof Sum sum && sum.evalMode().equals(EvalMode.TRY()))
        || (function instanceof Average average && average.evalMode().equals(EvalMode.TRY()));
  }

  /** The value as GROUP BY gives it: with one zero and one NaN. */
  public static Expression normalized(Expression value) {
    return NormalizeFloatingNumbers$.MODULE$.normalize(value);
  }

  public static Dataset<Row> dataset(SparkSession session, LogicalPlan plan) {
    return org.apache.spark.sql.classic.Dataset.ofRows(
        (org.apache.spark.sql.classic.SparkSession) session, plan);
  }

  /** The value under the name and the identity of another column. */
  public static Alias aliasAs(Expression value, Attribute column) {
    return new Alias(
        value,
        column.name(),
        column.exprId(),
        Scala.seq(List.of()),
        Option.empty(),
        Scala.seq(List.of()));
  }

  public static Expression literal(Object value) {
    return Literal$.MODULE$.apply(value);
  }

  /** The left halves of the equalities in a join's condition, and then the right ones. */
  public static List<List<Expression>> equalities(Join join) {
    return Scala.optional(ExtractEquiJoinKeys$.MODULE$.unapply(join))
        .map(parts -> List.of(Scala.list(parts._2()), Scala.list(parts._3())))
        .orElse(List.of(List.of(), List.of()));
  }
}
