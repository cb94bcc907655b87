package dev.spillway.spark.changes;

import dev.spillway.changelog.SourceTable;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Shells;
import java.io.Serializable;
import org.apache.spark.sql.SparkSession;

/** All that a task needs to know about one change read. */
record ChangeSource(SourceTable table, ChangeLayout layout, boolean columnar, boolean forShell)
    implements Serializable {
  static ChangeSource of(SparkSession session, SourceTable table, ChangeLayout layout) {
    return new ChangeSource(
        table,
        layout,
        Settings.of(session).scan() && ChangeBatches.supports(table, layout),
        Shells.areCalling());
  }
}
