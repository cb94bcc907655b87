package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeOptions;
import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import java.util.Map;
import org.apache.paimon.spark.SparkSource;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedDataSource;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Acts on read options before Paimon loads the table, and before any column is resolved. */
final class PrepareChangeReads extends Rule<LogicalPlan> {
  private final SparkSession session;

  PrepareChangeReads(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    OnReadSetting.respell(session.sessionState().conf(), plan);
    boolean hasParents = !(plan instanceof UnresolvedRelation);
    return Plans.rewrite(
        plan,
        node -> {
          ChangesInViews.allow(node);
          if (node instanceof UnresolvedDataSource source && isPaimon(source.format())) {
            return respell(source);
          }
          if (node instanceof UnresolvedRelation relation && hasParents) {
            return addsColumns(relation) ? Plans.resolveAlone(session, relation) : apart(relation);
          }
          return node;
        });
  }

  /** Spark loads a table once in a query, and would give all its scans the first one's options. */
  private LogicalPlan apart(UnresolvedRelation relation) {
    if (relation.options().isEmpty()
        || relation.options().containsKey(UnresolvedRelation.REQUIRED_WRITE_PRIVILEGES())
        || session.sessionState().catalog().isTempView(relation.multipartIdentifier())) {
      return relation;
    }
    LogicalPlan resolved = Plans.resolveAlone(session, relation);
    return resolved instanceof SubqueryAlias named
            && named.child() instanceof DataSourceV2Relation scan
            && (scan.table() instanceof SparkChangeTable
                || Plans.paimonTable(scan.table()).isPresent())
        ? resolved
        : relation;
  }

  private static boolean isPaimon(String format) {
    return format.equalsIgnoreCase("paimon") || format.equals(SparkSource.class.getName());
  }

  private static boolean addsColumns(UnresolvedRelation relation) {
    ChangeOptions options = new ChangeOptions(relation.options());
    return options.has(ChangeOptions.READ_CHANGE_FEED) || options.has(ChangeOptions.READ_CHANGELOG);
  }

  private static LogicalPlan respell(UnresolvedDataSource source) {
    Map<String, String> options = Scala.mutable(source.options().originalMap());
    Map<String, String> respelled = OnReadSpelling.forRead(options);
    if (respelled.equals(options)) {
      return source;
    }
    return PlanCopies.withOptions(source, respelled);
  }
}
