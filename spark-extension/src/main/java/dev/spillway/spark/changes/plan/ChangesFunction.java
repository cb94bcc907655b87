package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.spark.changes.ChangeLayout;
import dev.spillway.spark.changes.SessionTimes;
import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAlias;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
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

/** The table function {@code paimon_changes('db.t', start[, end][, net => true])}. */
final class ChangesFunction extends AbstractFunction1<Seq<Expression>, LogicalPlan> {
  static final String NAME = "paimon_changes";

  /** A name that ends in a part such as {@code t$branch_x}, which SQL wants in backquotes. */
  private static final Pattern UNQUOTED_DOLLAR = Pattern.compile("(^|\\.)(\\w+\\$[^`]*)$");

  static ExpressionInfo description() {
    return new ExpressionInfo(
        ChangesFunction.class.getName(),
        null,
        NAME,
        "_FUNC_(table, start[, end][, net => true]) - Returns a Paimon table's changes, with"
            + " _change_type, _commit_version and _commit_timestamp after its columns.",
        """

            Arguments:
              * table - the table's name, such as 'db.t', or 'db.t$branch_x' for a branch
              * start - the first snapshot id, a timestamp, or a tag to start after
              * end - the last snapshot id, a timestamp or a tag; by default the latest snapshot
              * net - if true, a key gives at most one change for the whole range
        """,
        """
            Examples:
              > SELECT * FROM _FUNC_('db.t', 5, 9);
              > SELECT * FROM _FUNC_(table => 'db.t', start => '2026-01-31 08:00', net => true);
        """,
        /* note= */ "",
        "table_funcs",
        /* since= */ "",
        /* deprecated= */ "",
        /* source= */ "");
  }

  @Override
  public LogicalPlan apply(Seq<Expression> arguments) {
    return Shells.reporting(() -> plan(ChangesArguments.of(Scala.list(arguments))));
  }

  private static LogicalPlan plan(ChangesArguments arguments) {
    SparkSession session = SparkSession.active();
    DataSourceV2Relation relation = relation(session, arguments.table());
    SourceTable table =
        PaimonRead.open(Plans.paimonTable(relation.table()).orElseThrow(), Map.of());
    Bound start = bound(session, table, arguments.start());
    Bound end =
        arguments.end() == null ? new Bound.Latest() : bound(session, table, arguments.end());
    boolean net = arguments.net() != null && flag(session, arguments.net());
    BatchRange range = BatchRange.of(table, start, end, net);
    return Plans.batch(
        relation, SparkChangeTable.batch(session, table, ChangeLayout.CHANGE_FEED, range));
  }

  private static DataSourceV2Relation relation(SparkSession session, Expression argument) {
    String name = value(session, argument).toString();
    String quoted = UNQUOTED_DOLLAR.matcher(name).replaceFirst("$1`$2`");
    Seq<String> parts;
    try {
      parts = session.sessionState().sqlParser().parseMultipartIdentifier(quoted);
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

  private static boolean flag(SparkSession session, Expression argument) {
    if (value(session, argument) instanceof Boolean flag) {
      return flag;
    }
    throw ChangeErrors.badArguments("'net' is " + argument.sql() + ", not true or false");
  }

  private static Bound bound(SparkSession session, SourceTable table, Expression argument) {
    Object value = value(session, argument);
    Timestamps times = SessionTimes.of(session);
    DataType type = argument.dataType();
    if (type instanceof StringType) {
      return Bound.fromText(table, value.toString(), times);
    }
    if (type instanceof TimestampType) {
      return new Bound.Time(DateTimeUtils.microsToInstant((Long) value));
    }
    if (type instanceof TimestampNTZType) {
      LocalDateTime time = DateTimeUtils.microsToLocalDateTime((Long) value);
      return new Bound.Time(time.atZone(times.zone()).toInstant());
    }
    if (type instanceof DateType) {
      LocalDate date = LocalDate.ofEpochDay((Integer) value);
      return new Bound.Time(date.atStartOfDay(times.zone()).toInstant());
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
