package dev.spillway.spark.scan;

import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;

/**
 * Paimon's splits, with their readers. Two are equal where Paimon's are, since that is how Spark
 * finds exchanges to reuse. None equals Paimon's own, or Spark would not swap the scan.
 */
record PlannedSplits(Batch planned, PartitionReaderFactory readers) implements Batch {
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
    return other instanceof PlannedSplits splits && planned.equals(splits.planned);
  }

  @Override
  public int hashCode() {
    return planned.hashCode();
  }
}
