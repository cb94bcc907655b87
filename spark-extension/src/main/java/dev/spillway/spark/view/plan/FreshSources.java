package dev.spillway.spark.view.plan;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.StoredQueries;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewContext;
import dev.spillway.spark.view.ViewQuery;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/** In a view's own query, makes each table load anew, since another session may have changed it. */
final class FreshSources extends Rule<LogicalPlan> {
  private final SparkSession session;

  FreshSources(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return ViewQuery.isAtHand() ? Trees.resolve(plan, this::refresh) : plan;
  }

  private LogicalPlan refresh(LogicalPlan node) {
    if (!(node instanceof UnresolvedRelation relation)) {
      return node;
    }
    List<String> name = Scala.list(relation.multipartIdentifier());
    ResolvedIdentifier found = StoredQueries.identify(session, name);
    if (found.catalog() instanceof TableCatalog catalog
        && found.identifier().namespace().length == 1) {
      catalog.invalidateTable(found.identifier());
    }
    if (name.size() > 1) {
      return node;
    }
    // Paimon would look for one of its SQL views in the session's current database.
    List<String> whole = new ArrayList<>(ViewContext.namespace());
    whole.addAll(name);
    return new UnresolvedRelation(Scala.seq(whole), relation.options(), relation.isStreaming());
  }
}
