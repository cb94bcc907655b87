package dev.spillway.spark.changes;

import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.types.StructType;

/** What a stream of changes and a range of them have in common. */
abstract sealed class ChangeScan implements Scan permits RangeScan, StreamScan {
  final ChangeSource source;
  private final StructType schema;

  ChangeScan(ChangeSource source) {
    this.source = source;
    this.schema = source.schema();
  }

  @Override
  public StructType readSchema() {
    return schema;
  }

  @Override
  public String description() {
    return "SpillwayChanges " + source.table().name();
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return source.columnar() ? ColumnarSupportMode.SUPPORTED : ColumnarSupportMode.UNSUPPORTED;
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return ChangeMetrics.supported();
  }
}
