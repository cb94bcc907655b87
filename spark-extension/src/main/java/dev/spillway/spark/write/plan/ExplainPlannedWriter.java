package dev.spillway.spark.write.plan;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.WriterChoice;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.AnalysisHelper$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.command.ExplainCommand;

/** Names the writer in the EXPLAIN of a CTAS or RTAS, whose plan has no write node yet. */
final class ExplainPlannedWriter extends Rule<LogicalPlan> {
  private final SparkSession session;

  ExplainPlannedWriter(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof ExplainCommand explain
        && explain.logicalPlan() instanceof V2CreateTableAsSelectPlan) {
      return writerOf(explain.logicalPlan()).map(writer -> withSection(plan, writer)).orElse(plan);
    }
    return plan;
  }

  private Optional<String> writerOf(LogicalPlan statement) {
    try {
      QueryExecution planned =
          session.sessionState().executePlan(statement, CommandExecutionMode.SKIP());
      // Under spark.testing, the optimizer's rules refuse to run inside the analyzer.
      AnalysisHelper$.MODULE$.allowInvokingTransformsInAnalyzer(planned::executedPlan);
      return PlannedTable.of(session, planned.analyzed())
          .filter(unused -> Settings.of(session).write())
          .map(this::describe);
    } catch (Exception invalid) {
      // EXPLAIN plans the statement itself, and reports what is wrong with it.
      return Optional.empty();
    }
  }

  private String describe(PlannedTable table) {
    WriterChoice choice = table.choice(Settings.of(session));
    return choice instanceof WriterChoice.Columnar
        ? "SpillwayWrite " + table.table().name()
        : "StockPaimonWrite " + choice;
  }

  private static LogicalPlan withSection(LogicalPlan explain, String writer) {
    Attribute text = explain.output().head();
    Expression section = Literal.create("== Writer ==\n" + writer + "\n", text.dataType());
    Expression extended = new Concat(Scala.seq(List.of(text, section)));
    return Catalyst.project(List.of(Catalyst.alias(extended, text.name())), explain);
  }
}
