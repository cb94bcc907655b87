package dev.spillway.spark.view;

import dev.spillway.spark.shim.ViewPlans;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.spark.PaimonScanBuilder;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** One snapshot of a table, under the latest schema. Time travel would give the old one. */
record SnapshotTable(FileStoreTable table, long snapshot) implements SupportsRead {
  /** These columns of the snapshot, by name. Snapshot 0 is the empty table. */
  static LogicalPlan rows(FileStoreTable table, long snapshot, List<Attribute> columns) {
    return snapshot == 0
        ? ViewPlans.values(columns, List.of())
        : ViewPlans.relation(new SnapshotTable(table, snapshot), columns);
  }

  @Override
  public String name() {
    return table.fullName() + " at snapshot " + snapshot;
  }

  @Override
  @SuppressWarnings("deprecation") // Still abstract in Spark 4.0.
  public StructType schema() {
    return SparkTypeUtils.fromPaimonRowType(table.rowType());
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return new PaimonScanBuilder(
        table.copyWithoutTimeTravel(
            Map.of(
                CoreOptions.SCAN_MODE.key(), CoreOptions.StartupMode.FROM_SNAPSHOT.toString(),
                CoreOptions.SCAN_SNAPSHOT_ID.key(), Long.toString(snapshot))));
  }
}
