package dev.spillway.spark;

import dev.spillway.spark.sink.StreamableTables;
import org.apache.paimon.spark.SparkGenericCatalog;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;

/** What {@link SpillwayCatalog} is, for a session that has Paimon's generic catalog. */
public final class SpillwayGenericCatalog extends SparkGenericCatalog {
  @Override
  public Table loadTable(Identifier identifier) throws NoSuchTableException {
    return StreamableTables.of(super.loadTable(identifier));
  }
}
