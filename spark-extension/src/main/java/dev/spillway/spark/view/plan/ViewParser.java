package dev.spillway.spark.view.plan;

import dev.spillway.SpillwayException;
import dev.spillway.spark.shim.DelegatingParser;
import dev.spillway.spark.shim.LeafCommand;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.internal.VariableSubstitution;
import org.apache.spark.sql.types.StructType;

/** Takes the statements of materialized views, and leaves all others to the next parser. */
final class ViewParser extends DelegatingParser {
  private static final String SYNTAX =
      """
      CREATE [OR REPLACE] MATERIALIZED VIEW [IF NOT EXISTS] name [PARTITIONED BY (columns)] \
      [COMMENT 'text'] [TBLPROPERTIES (...)] AS query; \
      REFRESH MATERIALIZED VIEW name [FULL] [CASCADE]; EXPLAIN REFRESH MATERIALIZED VIEW name; \
      DROP MATERIALIZED VIEW [IF EXISTS] name\
      """;

  ViewParser(ParserInterface delegate) {
    super(delegate);
  }

  @Override
  public LogicalPlan parsePlan(String text) throws ParseException {
    if (!Words.mayName(text)) {
      return super.parsePlan(text);
    }
    var words = new Words(new VariableSubstitution().substitute(text));
    if (words.take("CREATE MATERIALIZED VIEW")) {
      return create(words, "CREATE TABLE ");
    } else if (words.take("CREATE OR REPLACE MATERIALIZED VIEW")) {
      return create(words, "CREATE OR REPLACE TABLE ");
    } else if (words.take("REFRESH MATERIALIZED VIEW")) {
      List<String> name = name(words);
      boolean full = words.take("FULL");
      boolean cascade = words.take("CASCADE");
      return command(words, new RefreshView(name, full, cascade), RefreshView.RESULT);
    } else if (words.take("EXPLAIN REFRESH MATERIALIZED VIEW")) {
      return command(words, new ExplainRefresh(name(words)), ExplainRefresh.RESULT);
    } else if (words.take("DROP MATERIALIZED VIEW")) {
      boolean ifExists = words.take("IF EXISTS");
      return command(words, new DropView(name(words), ifExists), new StructType());
    }
    return super.parsePlan(text);
  }

  /** Spark parses the clauses, as those of a table that is made from a query. */
  private LogicalPlan create(Words words, String asTable) throws ParseException {
    LogicalPlan parsed = super.parsePlan(asTable + words.rest());
    if (!(parsed instanceof V2CreateTableAsSelectPlan create
        && create.name() instanceof UnresolvedIdentifier name
        && words.skipPast("AS"))) {
      throw unreadable("it needs a name, and AS before its query");
    }
    var spec =
        (UnresolvedTableSpec)
            (create instanceof CreateTableAsSelect table
                ? table.tableSpec()
                : ((ReplaceTableAsSelect) create).tableSpec());
    if (!Scala.optional(spec.provider()).orElse("paimon").equalsIgnoreCase("paimon")
        || spec.location().isDefined()
        || spec.serde().isDefined()
        || spec.collation().isDefined()
        || !spec.optionExpression().options().isEmpty()) {
      throw unreadable("it has a clause that only a table takes");
    }
    List<String> partitionKeys = new ArrayList<>();
    for (Transform partition : Scala.list(create.partitioning())) {
      if (!partition.name().equals("identity")) {
        throw unreadable("a view is partitioned only by columns of its query");
      }
      partitionKeys.add(String.join(".", partition.references()[0].fieldNames()));
    }
    var statement =
        new CreateView(
            Scala.list(name.nameParts()),
            words.rest(),
            new TableDesign(
                partitionKeys, Scala.optional(spec.comment()), Scala.map(spec.properties())),
            create instanceof ReplaceTableAsSelect,
            create instanceof CreateTableAsSelect table && table.ignoreIfExists());
    return new LeafCommand(statement, Scala.seq(List.of()));
  }

  private List<String> name(Words words) throws ParseException {
    if (words.atEnd()) {
      throw unreadable("the view's name is missing");
    }
    return Scala.list(parseMultipartIdentifier(words.takeName()));
  }

  private static LogicalPlan command(Words words, LeafCommand.Body body, StructType result) {
    if (!words.atEnd()) {
      throw unreadable("it goes on with '" + words.rest() + "'");
    }
    return new LeafCommand(body, Scala.seq(ViewPlans.columnsOf(result)));
  }

  private static SpillwayException unreadable(String cause) {
    return new SpillwayException(
        "Cannot read the statement: %s. Write one of: %s.".formatted(cause, SYNTAX));
  }
}
