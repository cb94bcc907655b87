package dev.spillway.spark.scan;

import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;

/**
 * Paimon's scan, with its splits, filters and metrics, read in columns.
 *
 * @param givesBatches or else rows that are views of them
 */
record ColumnarScan(PaimonScan stock, boolean givesBatches) implements WrappedScan {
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
    return new PlannedSplits(
        planned,
        new ScanReaders(
            (FileStoreTable) stock.table(),
            stock.readTableRowType(),
            List.copyOf(Scala.list(stock.pushedDataFilters()))));
  }
}
