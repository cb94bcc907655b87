package dev.spillway.spark.changes.plan;

import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.shim.ViewContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.paimon.spark.PaimonSparkTableBase;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractPartialFunction;

/** Catalyst's Scala API, as the read rules use it from Java. */
final class Plans {
  private Plans() {}

  /** Rewrites the nodes that are not analyzed yet, children first. */
  static LogicalPlan rewrite(LogicalPlan plan, UnaryOperator<LogicalPlan> rewriter) {
    return plan.resolveOperatorsUp(
        new AbstractPartialFunction<LogicalPlan, LogicalPlan>() {
          @Override
          public boolean isDefinedAt(LogicalPlan node) {
            return true;
          }

          @Override
          public LogicalPlan apply(LogicalPlan node) {
            return Shells.reporting(() -> rewriter.apply(node));
          }
        });
  }

  /** Resolves a relation by itself, so that its columns are final before a parent sees them. */
  static LogicalPlan resolveAlone(SparkSession session, UnresolvedRelation relation) {
    List<String> name = Scala.list(relation.multipartIdentifier());
    List<String> view = ViewContext.namespace();
    var catalogs = session.sessionState().catalogManager();
    // A nested analysis forgets the view that it is in, and would look in the current database.
    if (view.isEmpty() || (name.size() > 1 && catalogs.isCatalogRegistered(name.get(0)))) {
      return session.sessionState().analyzer().execute(relation);
    }
    List<String> qualified = new ArrayList<>(name.size() == 1 ? view : view.subList(0, 1));
    qualified.addAll(name);
    return session
        .sessionState()
        .analyzer()
        .execute(
            new UnresolvedRelation(
                Scala.seq(qualified), relation.options(), relation.isStreaming()));
  }

  /** The Paimon table behind a Spark table, if it is one. */
  static Optional<org.apache.paimon.table.Table> paimonTable(Table table) {
    return table instanceof PaimonSparkTableBase paimon
        ? Optional.of(paimon.getTable())
        : Optional.empty();
  }

  /** The table's attributes, reusing those of {@code previous} that a parent may refer to. */
  @SuppressWarnings("deprecation") // The only schema that Paimon's tables give.
  static Seq<AttributeReference> output(Table table, Seq<AttributeReference> previous) {
    Map<String, AttributeReference> known = new HashMap<>();
    Scala.list(previous).forEach(column -> known.put(column.name(), column));
    return Scala.seq(
        Scala.list(DataTypeUtils.toAttributes(table.schema())).stream()
            .map(
                column -> {
                  AttributeReference old = known.get(column.name());
                  return old != null && old.dataType().equals(column.dataType())
                      ? column.withExprId(old.exprId())
                      : column;
                })
            .toList());
  }

  static DataSourceV2Relation batch(DataSourceV2Relation relation, SparkChangeTable changes) {
    return PlanCopies.withTable(relation, changes, output(changes, relation.output()));
  }
}
