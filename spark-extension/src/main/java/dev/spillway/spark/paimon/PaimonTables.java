package dev.spillway.spark.paimon;

import dev.spillway.spark.shim.PlanParts;
import dev.spillway.spark.shim.Scala;
import java.util.Optional;
import org.apache.paimon.spark.PaimonSparkTableBase;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.spark.write.PaimonV2Write;
import org.apache.paimon.spark.write.PaimonWrite;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.BranchManager;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Finds Paimon's data tables in Spark's plans. */
public final class PaimonTables {
  private PaimonTables() {}

  /** Empty for a system table, a format table and any table that is not Paimon's. */
  public static Optional<FileStoreTable> of(Table table) {
    return table instanceof PaimonSparkTableBase paimon
            && paimon.getTable() instanceof FileStoreTable data
        ? Optional.of(data)
        : Optional.empty();
  }

  /** The same for a node of a plan. */
  public static Optional<FileStoreTable> ofRelation(TreeNode<?> node) {
    return node instanceof DataSourceV2Relation relation ? of(relation.table()) : Optional.empty();
  }

  /** The target of a {@code save(path)}. Empty also for the modes that Paimon refuses. */
  public static Optional<FileStoreTable> savedTo(
      SaveIntoDataSourceCommand save, SparkSource source) {
    return save.mode() == SaveMode.Append || save.mode() == SaveMode.Overwrite
        ? of(source.getTable(save.query().schema(), new Transform[0], Scala.map(save.options())))
        : Optional.empty();
  }

  /**
   * Whether this is the table of a CTAS or an RTAS, which shows what is behind it only through its
   * write.
   */
  public static boolean isStaged(Table table) {
    return table instanceof StagedTable
        && SparkSource.NAME().equals(table.properties().get(TableCatalog.PROP_PROVIDER));
  }

  public static Optional<FileStoreTable> writtenBy(WriteBuilder builder) {
    Write write = builder.build();
    if (write instanceof PaimonWrite v1) {
      return Optional.of(v1.table());
    }
    return write instanceof PaimonV2Write v2 ? Optional.of(v2.table()) : Optional.empty();
  }

  /** Whether a query scans this branch of this table, also in a subquery. */
  public static boolean isReadBy(FileStoreTable table, LogicalPlan query) {
    return PlanParts.of(query).stream()
        .flatMap(node -> ofRelation(node).stream())
        .anyMatch(read -> identityOf(read).equals(identityOf(table)));
  }

  /** The same for every object that stands for one branch of one table. */
  public static String identityOf(FileStoreTable table) {
    return BranchManager.branchPath(table.location(), table.snapshotManager().branch());
  }
}
