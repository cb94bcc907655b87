package dev.spillway.spark.view.plan;

import dev.spillway.spark.input.ChangeFeed;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.shim.StoredQueries;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import dev.spillway.spark.view.StoredView;
import dev.spillway.spark.view.ViewDefinition;
import dev.spillway.spark.view.ViewQuery;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRegex;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/** Leaves the helper columns out of each read of a view, before a star can stand for them. */
final class HideHelpers extends Rule<LogicalPlan> {
  private static final TreeNodeTag<Boolean> SEEN = new TreeNodeTag<>("spillway.helpersHidden");

  private final SparkSession session;

  HideHelpers(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Shells.reporting(
        () -> Trees.resolve(plan, node -> node.getTagValue(SEEN).isDefined() ? node : hide(node)));
  }

  /**
   * The relations that Paimon's procedures build have neither a name nor a path, and stay whole.
   */
  private LogicalPlan hide(LogicalPlan node) {
    if (node instanceof UnresolvedRelation named && Relations.viewOf(session, named).isPresent()) {
      // With options, the read may be one of changes, which another rule resolves.
      return named.options().isEmpty()
          ? current(StoredQueries.lookUp(session, named).orElseThrow())
          : withoutHelpers(node);
    } else if (node instanceof RelationTimeTravel travel
        && Relations.viewOf(session, travel.relation()).isPresent()) {
      return withoutHelpers(node);
    } else if ((node instanceof DataSourceV2Relation batch
            && (batch.table() instanceof ChangeFeed || batch.options().containsKey("path"))
            && isOfView(batch.table()))
        || (node instanceof StreamingRelationV2 stream && isOfView(stream.table()))) {
      node.setTagValue(SEEN, true);
      return Catalyst.project(visible(node), node);
    }
    return node;
  }

  /** A view by its name stays a bare relation, which Spark's cache and lineage tools look for. */
  private static LogicalPlan current(LogicalPlan found) {
    if (!(found instanceof DataSourceV2Relation relation)) {
      return found.mapChildren(HideHelpers::current);
    }
    if (!ViewQuery.isAtHand()) {
      Relations.viewOf(relation.table()).ifPresent(StoredView::checkFilled);
    }
    return ViewPlans.withColumns(relation, visible(relation));
  }

  private static LogicalPlan withoutHelpers(LogicalPlan unresolved) {
    unresolved.setTagValue(SEEN, true);
    var others =
        new UnresolvedRegex("(?s)(?!" + ViewDefinition.HELPER + ").*", Option.empty(), true);
    return Catalyst.project(List.of(others), unresolved);
  }

  private static boolean isOfView(Table table) {
    return table instanceof ChangeFeed feed
        ? Relations.isView(feed.source().paimon())
        : Relations.viewOf(table).isPresent();
  }

  private static List<Attribute> visible(LogicalPlan relation) {
    return ViewPlans.columnsOf(relation).stream()
        .filter(it -> !it.name().startsWith(ViewDefinition.HELPER))
        .toList();
  }
}
