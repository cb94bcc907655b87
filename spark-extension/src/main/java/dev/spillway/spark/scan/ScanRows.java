package dev.spillway.spark.scan;

import dev.spillway.spark.vector.NestedView;
import java.io.IOException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;

/** A scan's batches, as rows that are views of them. */
final class ScanRows implements PartitionReader<InternalRow> {
  private final ScanReader batches;
  private final NestedView view;
  private int row;
  private int rows;

  ScanRows(ScanReader batches, NestedView view) {
    this.batches = batches;
    this.view = view;
  }

  @Override
  public boolean next() throws IOException {
    if (++row >= rows) {
      row = 0;
      rows = batches.next() ? batches.get().numRows() : 0;
    }
    return rows > 0;
  }

  @Override
  public InternalRow get() {
    return view.of(batches.get().getRow(row));
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return batches.currentMetricsValues();
  }

  @Override
  public void close() throws IOException {
    batches.close();
  }
}
