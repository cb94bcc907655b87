package dev.spillway.spark.sink;

import dev.spillway.spark.paimon.PaimonTables;
import java.util.EnumSet;
import java.util.Set;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.SparkTableWithRowLevelOps;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;

/** Paimon's tables with one more capability, which {@link InstallSink} then honours. */
public final class StreamableTables {
  private StreamableTables() {}

  /** The same table, declaring streaming writes if it is one that Paimon can write. */
  public static Table of(Table loaded) {
    return PaimonTables.of(loaded)
        .<Table>map(
            table ->
                loaded instanceof SparkTableWithRowLevelOps
                    ? new WithRowLevelOps(table)
                    : new Plain(table))
        .orElse(loaded);
  }

  private static Set<TableCapability> withStreaming(Set<TableCapability> stock) {
    Set<TableCapability> capabilities = EnumSet.of(TableCapability.STREAMING_WRITE);
    capabilities.addAll(stock);
    return capabilities;
  }

  private static final class Plain extends SparkTable {
    Plain(FileStoreTable table) {
      super(table);
    }

    @Override
    public Set<TableCapability> capabilities() {
      return withStreaming(super.capabilities());
    }
  }

  private static final class WithRowLevelOps extends SparkTableWithRowLevelOps {
    WithRowLevelOps(FileStoreTable table) {
      super(table);
    }

    @Override
    public Set<TableCapability> capabilities() {
      return withStreaming(super.capabilities());
    }
  }
}
