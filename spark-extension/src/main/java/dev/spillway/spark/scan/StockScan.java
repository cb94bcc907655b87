package dev.spillway.spark.scan;

import java.util.List;
import org.apache.paimon.spark.PaimonScan;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;

/** Paimon's own scan, which tells EXPLAIN why it is not ours. */
record StockScan(PaimonScan stock, List<String> reasons) implements WrappedScan {
  @Override
  public String description() {
    return stock.description() + ", StockPaimonScan: " + reasons;
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return stock.columnarSupportMode();
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return stock.supportedCustomMetrics();
  }

  @Override
  public Batch toBatch() {
    Batch planned = stock.toBatch();
    return new PlannedSplits(planned, planned.createReaderFactory());
  }
}
