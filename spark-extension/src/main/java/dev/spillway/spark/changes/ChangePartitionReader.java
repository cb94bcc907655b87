package dev.spillway.spark.changes;

import dev.spillway.changelog.diff.ChangeReader;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;

/** One split's changes as Spark rows. */
record ChangePartitionReader(ChangeReader changes, Supplier<InternalRow> row, boolean retractions)
    implements PartitionReader<InternalRow> {

  @Override
  public boolean next() throws IOException {
    while (changes.next()) {
      if (retractions || changes.kind().isAdd()) {
        return true;
      }
    }
    // Spark takes the final metrics before it closes a reader, and closing may evict.
    changes.close();
    return false;
  }

  @Override
  public InternalRow get() {
    return row.get();
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return ChangeMetrics.values(changes.metrics());
  }

  @Override
  public void close() throws IOException {
    changes.close();
  }
}
