package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.spark.changes.ChangeLayout;
import dev.spillway.spark.changes.ChangeSource;
import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.spark.shim.Scala;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAlias;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;

/** The table function {@code paimon_changes('db.t', start[, end])}. */
final class ChangesFunction extends AbstractFunction1<Seq<Expression>, LogicalPlan> {
  static final String NAME = "paimon_changes";

  @Override
  public LogicalPlan apply(Seq<Expression> argumentSeq) {
    List<Expression> arguments = Scala.list(argumentSeq);
    if (arguments.size() < 2 || arguments.size() > 3) {
      throw ChangeErrors.badArguments("it takes 2 or 3 arguments, not " + arguments.size());
    }
    SparkSession session = SparkSession.active();
    DataSourceV2Relation relation = relation(session, arguments.get(0));
    SourceTable table =
        ResolveChangeReads.open(Plans.paimonTable(relation.table()).orElseThrow(), Map.of());
    ChangeSource source = Plans.source(session, table, ChangeLayout.CHANGE_FEED);
    Bound start = bound(source, arguments.get(1));
    Bound end = arguments.size() == 3 ? bound(source, arguments.get(2)) : new Bound.Latest();
    return Plans.batch(relation, SparkChangeTable.batch(source, new BatchRange(table, start, end)));
  }

  private static DataSourceV2Relation relation(SparkSession session, Expression argument) {
    String name = value(session, argument).toString();
    Seq<String> parts;
    try {
      parts = session.sessionState().sqlParser().parseMultipartIdentifier(name);
    } catch (ParseException e) {
      throw ChangeErrors.badArguments("'" + name + "' is not a table name");
    }
    LogicalPlan resolved =
        Plans.resolveAlone(
            session, new UnresolvedRelation(parts, CaseInsensitiveStringMap.empty(), false));
    if (resolved instanceof UnresolvedRelation) {
      throw ChangeErrors.badArguments("the table '" + name + "' does not exist");
    }
    // The table is named by an alias, and may be wrapped in the padding of its CHAR columns.
    LogicalPlan node = resolved instanceof SubqueryAlias alias ? alias.child() : resolved;
    node = node instanceof Project padding ? padding.child() : node;
    if (node instanceof DataSourceV2Relation table
        && Plans.paimonTable(table.table()).isPresent()) {
      return table;
    }
    throw ChangeErrors.badArguments("'" + name + "' is not a Paimon table");
  }

  private static Bound bound(ChangeSource source, Expression argument) {
    Object value = value(SparkSession.active(), argument);
    DataType type = argument.dataType();
    if (type instanceof StringType) {
      return Bound.fromText(source.table(), value.toString(), source.zone());
    }
    if (type instanceof TimestampType) {
      return new Bound.Time(DateTimeUtils.microsToInstant((Long) value));
    }
    if (type instanceof TimestampNTZType) {
      LocalDateTime time = DateTimeUtils.microsToLocalDateTime((Long) value);
      return new Bound.Time(time.atZone(source.zone()).toInstant());
    }
    if (type instanceof DateType) {
      LocalDate date = LocalDate.ofEpochDay((Integer) value);
      return new Bound.Time(date.atStartOfDay(source.zone()).toInstant());
    }
    if (type instanceof IntegralType) {
      return new Bound.Version(((Number) value).longValue());
    }
    throw ChangeErrors.badArguments(argument.sql() + " has the type " + type.sql());
  }

  /**
   * Evaluates a constant. Time zones and replaceable functions are not resolved yet at this point.
   */
  private static Object value(SparkSession session, Expression argument) {
    Expression constant = argument;
    if (!(argument instanceof Literal) && argument.references().isEmpty()) {
      Project select =
          new Project(
              Scala.seq(List.of(new UnresolvedAlias(argument, Option.empty()))),
              new OneRowRelation());
      LogicalPlan folded =
          session.sessionState().executePlan(select, CommandExecutionMode.SKIP()).optimizedPlan();
      if (folded instanceof Project project
          && project.projectList().head() instanceof Alias alias) {
        constant = alias.child();
      }
    }
    if (constant instanceof Literal literal && literal.value() != null) {
      return literal.value();
    }
    throw ChangeErrors.badArguments(argument.sql() + " is null or not a constant");
  }
}
