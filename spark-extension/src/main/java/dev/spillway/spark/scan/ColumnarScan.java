package dev.spillway.spark.scan;

import dev.spillway.spark.shim.Scala;
import java.util.List;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.types.StructType;

/** Paimon's scan, with its splits, filters and metrics, read as column batches. */
record ColumnarScan(PaimonScan stock) implements SupportsRuntimeV2Filtering {
  @Override
  public StructType readSchema() {
    return stock.readSchema();
  }

  @Override
  public String description() {
    return stock.description() + ", SpillwayScan";
  }

  /** From the columns alone: a runtime filter plans the splits again. */
  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  @Override
  public NamedReference[] filterAttributes() {
    return stock.filterAttributes();
  }

  @Override
  public void filter(Predicate[] predicates) {
    stock.filter(predicates);
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return stock.supportedCustomMetrics();
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return stock.reportDriverMetrics();
  }

  @Override
  public Batch toBatch() {
    Batch planned = stock.toBatch();
    return new Splits(
        planned,
        new ScanReaders(
            (FileStoreTable) stock.table(),
            stock.readBuilder(),
            List.copyOf(Scala.list(stock.pushedDataFilters()))));
  }

  /** Equal where Paimon's are, since that is how Spark finds exchanges to reuse. */
  private record Splits(Batch planned, ScanReaders readers) implements Batch {
    @Override
    public InputPartition[] planInputPartitions() {
      return planned.planInputPartitions();
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      return readers;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Splits splits && planned.equals(splits.planned);
    }

    @Override
    public int hashCode() {
      return planned.hashCode();
    }
  }
}
