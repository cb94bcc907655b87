package dev.spillway.spark.changes;

import dev.spillway.changelog.diff.ChangeReader;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.jspecify.annotations.Nullable;

/** One task's read of a split. */
final class ChangePartitionReader<T> implements PartitionReader<T> {
  private final ChangeReader changes;
  private final ChangeOutput<T> output;
  private @Nullable T current;
  private boolean ended;

  ChangePartitionReader(ChangeReader changes, ChangeOutput<T> output) {
    this.changes = changes;
    this.output = output;
  }

  @Override
  public boolean next() throws IOException {
    current = ended ? null : output.next();
    if (current == null) {
      // Spark takes the final metrics before it closes a reader, and closing may evict.
      end();
    }
    return current != null;
  }

  @Override
  public T get() {
    return Objects.requireNonNull(current);
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return ChangeMetrics.values(changes.metrics());
  }

  @Override
  public void close() throws IOException {
    end();
  }

  private void end() throws IOException {
    if (!ended) {
      ended = true;
      try (changes) {
        output.close();
      }
    }
  }
}
