package dev.spillway.spark.changes;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.support.TableSupport;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Shells;
import java.io.Serializable;
import java.util.List;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * All that a task needs to know about one change read.
 *
 * @param columns those of the table that the query needs
 */
record ChangeSource(
    SourceTable table,
    ChangeLayout layout,
    List<String> columns,
    boolean columnar,
    boolean forShell)
    implements Serializable {
  static ChangeSource of(SparkSession session, SourceTable table, ChangeLayout layout) {
    List<Refusal> unknown = TableSupport.unknownToReads(table.paimon().options());
    if (!unknown.isEmpty()) {
      throw ChangeErrors.unsupported(
          table.name(), unknown.get(0).detail(), unknown.get(0).remedy());
    }
    return new ChangeSource(
        table,
        layout,
        table.schema().fieldNames(),
        Settings.of(session).scan() && ChangeBatches.supports(layout),
        Shells.areCalling());
  }

  ChangeSource in(ChangeLayout other) {
    return new ChangeSource(table, other, columns, columnar, forShell);
  }

  /** Without the table's columns that are not among these. */
  ChangeSource only(List<String> names) {
    return new ChangeSource(
        table, layout, columns.stream().filter(names::contains).toList(), columnar, forShell);
  }

  RowType rowType() {
    return table.schema().logicalRowType().project(columns);
  }

  StructType schema() {
    return layout.schema(table, rowType());
  }
}
