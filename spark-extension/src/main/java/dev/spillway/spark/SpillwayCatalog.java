package dev.spillway.spark;

import dev.spillway.spark.sink.StreamableTables;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;

/**
 * Paimon's catalog, with tables that {@code writeStream.toTable} accepts. Spark refuses Paimon's
 * own before any rule runs, so the extension alone cannot offer this.
 */
public final class SpillwayCatalog extends SparkCatalog {
  @Override
  public Table loadTable(Identifier identifier) throws NoSuchTableException {
    return StreamableTables.of(super.loadTable(identifier));
  }
}
