package dev.spillway.spark.view.plan;

import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.StoredQueries;
import dev.spillway.spark.view.ViewDefinition;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Finds the materialized view, if any, behind a part of a plan. */
final class Relations {
  private Relations() {}

  static Optional<FileStoreTable> viewOf(Table table) {
    return PaimonTables.of(table).filter(Relations::isView);
  }

  static boolean isView(FileStoreTable table) {
    return ViewDefinition.isIn(table.options());
  }

  /** For a relation or a table, under any aliases. One that is only named is looked up. */
  static Optional<FileStoreTable> viewOf(SparkSession session, LogicalPlan node) {
    if (node instanceof SubqueryAlias alias) {
      return viewOf(session, alias.child());
    } else if (node instanceof UnresolvedRelation named) {
      return named.isStreaming()
          ? Optional.empty()
          : StoredQueries.lookUp(session, named).flatMap(it -> viewOf(session, it));
    } else if (node instanceof ResolvedTable table) {
      return viewOf(table.table());
    }
    return node instanceof DataSourceV2Relation relation
        ? viewOf(relation.table())
        : Optional.empty();
  }
}
