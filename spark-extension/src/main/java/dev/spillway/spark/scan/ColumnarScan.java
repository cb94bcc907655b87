package dev.spillway.spark.scan;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.task.Shipped;
import dev.spillway.spark.write.plan.ChosenSplits;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.jspecify.annotations.Nullable;

/**
 * Paimon's scan, with its splits, filters and metrics, read in columns.
 *
 * @param givesBatches or else rows that are views of them
 * @param keys null unless this is the target of a MERGE
 */
record ColumnarScan(PaimonScan stock, boolean givesBatches, @Nullable KeyCondition keys)
    implements WrappedScan {
  @Override
  public String description() {
    return stock.description() + ", SpillwayScan";
  }

  /** From the columns alone: a runtime filter plans the splits again. */
  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return givesBatches ? ColumnarSupportMode.SUPPORTED : ColumnarSupportMode.UNSUPPORTED;
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return Stream.concat(Stream.of(stock.supportedCustomMetrics()), ScanMetrics.ALL.stream())
        .toArray(CustomMetric[]::new);
  }

  @Override
  public Batch toBatch() {
    Batch planned = stock.toBatch();
    FileStoreTable table =
        stock.table() instanceof ChosenSplits chosen
            ? chosen.wrapped()
            : (FileStoreTable) stock.table();
    return new PlannedSplits(
        planned,
        new ScanReaders(
            new Shipped<>(table),
            stock.readTableRowType(),
            List.copyOf(Scala.list(stock.pushedDataFilters())),
            keys));
  }
}
