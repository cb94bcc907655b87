package dev.spillway.spark.changes;

import dev.spillway.SpillwayException;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.spark.shim.Shells;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.InputMetrics;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.jspecify.annotations.Nullable;

/** One task's read of a split. Synchronized, since a script's feeder may outlive the task. */
final class ChangePartitionReader<T> implements PartitionReader<T> {
  private final ChangeReader changes;
  private final ChangeOutput<T> output;
  private final boolean forShell;
  private final InputMetrics taskInput = TaskContext.get().taskMetrics().inputMetrics();
  private final long bytesBefore = taskInput.bytesRead();
  private @Nullable T current;
  private boolean ended;

  ChangePartitionReader(ChangeReader changes, ChangeOutput<T> output, boolean forShell) {
    this.changes = changes;
    this.output = output;
    this.forShell = forShell;
  }

  @Override
  public synchronized boolean next() throws IOException {
    try {
      current = ended ? null : output.next();
    } catch (SpillwayException error) {
      throw forShell ? Shells.passedThrough(error) : error;
    }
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
    return ChangeMetrics.values(changes.metrics(), inputBytes());
  }

  @Override
  public synchronized void close() throws IOException {
    end();
    // Spark counts only what passes through Hadoop's file systems, which Paimon's own bypass.
    taskInput.setBytesRead(Math.max(taskInput.bytesRead(), bytesBefore + inputBytes()));
  }

  private long inputBytes() {
    return changes.metrics().inputBytes();
  }

  private void end() throws IOException {
    if (!ended) {
      ended = true;
      changes.close();
    }
  }
}
