package dev.spillway.spark.view;

import dev.spillway.changelog.SourceTable;
import dev.spillway.spark.shim.ViewPlans;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.paimon.fs.Path;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** A Paimon table that a refresh reads at snapshots of its own choosing. Equal only to itself. */
public final class Source {
  private final SourceTable table;

  Source(FileStoreTable loaded) {
    this.table = SourceTable.open(loaded, Map.of());
  }

  /** Tells a table and branch from all others. */
  public static String placeOf(FileStoreTable table) {
    return placeOf(table.location(), table.snapshotManager().branch());
  }

  static String placeOf(Path directory, String branch) {
    URI uri = directory.toUri();
    return "%s://%s%s@%s"
        .formatted(
            Objects.toString(uri.getScheme(), "file"),
            Objects.toString(uri.getAuthority(), ""),
            uri.getPath(),
            branch);
  }

  /** These columns of a snapshot of any table, by name and under its latest schema. */
  public static LogicalPlan rows(FileStoreTable table, long snapshot, List<Attribute> columns) {
    return SnapshotTable.rows(table, snapshot, columns);
  }

  public SourceTable table() {
    return table;
  }

  public FileStoreTable paimon() {
    return table.paimon();
  }

  public boolean isView() {
    return ViewDefinition.isIn(paimon().options());
  }

  /** New attributes for all of its columns. */
  public List<Attribute> columns() {
    return ViewPlans.columnsOf(SparkTypeUtils.fromPaimonRowType(paimon().rowType()));
  }

  /** The columns that no two rows share. Empty for an append table. */
  public List<String> key() {
    // A key that omits a partition column can be in two partitions for a while.
    return table.keyed()
        ? Stream.concat(paimon().primaryKeys().stream(), paimon().partitionKeys().stream())
            .distinct()
            .toList()
        : List.of();
  }

  @Override
  public String toString() {
    return table.name();
  }
}
