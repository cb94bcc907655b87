package dev.spillway.spark.changes;

import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A scan of changes: the given range, or a stream if there is none. */
record ChangeScan(
    ChangeSource source, StructType readSchema, @Nullable BatchRange range, SplitFilter filter)
    implements Scan, Batch {

  @Override
  public String description() {
    return "SpillwayChanges " + source.table().name() + (range == null ? "" : ", " + range);
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.UNSUPPORTED;
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return ChangeMetrics.supported();
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpointLocation) {
    return new ChangeMicroBatchStream(source, checkpointLocation);
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return ChangePartition.of(Objects.requireNonNull(range).plan(filter), List.of());
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new ChangeReaderFactory(source, null);
  }
}
