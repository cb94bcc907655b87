package dev.spillway.spark.paimon;

import dev.spillway.spark.shim.PlanParts;
import java.util.Optional;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.BranchManager;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Finds Paimon's data tables in Spark's plans. */
public final class PaimonTables {
  private PaimonTables() {}

  /** Empty for a system table, a format table and any table that is not Paimon's. */
  public static Optional<FileStoreTable> of(Table table) {
    return table instanceof SparkTable paimon && paimon.getTable() instanceof FileStoreTable data
        ? Optional.of(data)
        : Optional.empty();
  }

  /** Whether a query scans this branch of this table, also in a subquery. */
  public static boolean isReadBy(FileStoreTable table, LogicalPlan query) {
    return PlanParts.of(query).stream()
        .filter(DataSourceV2Relation.class::isInstance)
        .flatMap(relation -> of(((DataSourceV2Relation) relation).table()).stream())
        .anyMatch(read -> identityOf(read).equals(identityOf(table)));
  }

  /** The same for every object that stands for one branch of one table. */
  public static String identityOf(FileStoreTable table) {
    return BranchManager.branchPath(table.location(), table.snapshotManager().branch());
  }
}
