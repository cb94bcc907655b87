package dev.spillway.spark.scan;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.scan.ReadContext;
import dev.spillway.arrow.scan.SplitReader;
import dev.spillway.spark.task.TaskMemory;
import dev.spillway.spark.vector.SparkBatches;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.spark.PaimonNumSplitsTaskMetric;
import org.apache.paimon.spark.PaimonPartitionSizeTaskMetric;
import org.apache.paimon.spark.PaimonReadBatchTimeTaskMetric;
import org.apache.paimon.spark.SparkUtils;
import org.apache.paimon.spark.util.SplitUtils;
import org.apache.paimon.table.source.Split;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** One task's splits, one after the other. */
final class ScanReader implements PartitionReader<ColumnarBatch> {
  private final ScanReaders scan;
  private final List<Split> splits;
  private final long splitBytes;
  private final BufferAllocator allocator = new RootAllocator();
  private final IOManager disk = SparkUtils.createIOManager();
  private final ReadContext context;
  private final SplitReader source;
  private final SparkBatches output;
  private @Nullable Path file;
  private @Nullable ColumnarBatch batch;
  private long readNanos;
  private boolean closed;

  ScanReader(ScanReaders scan, List<Split> splits) {
    this.scan = scan;
    this.splits = splits;
    this.splitBytes = splits.stream().mapToLong(SplitUtils::splitSize).sum();
    this.context =
        ReadContext.ofScan(allocator, new TaskMemory(TaskContext.get().taskMemoryManager()));
    this.source =
        new SplitReader(scan.table().get(), splits, scan.type(), scan.filters(), context, disk);
    this.output = new SparkBatches(scan.type());
    KeyCondition keys = scan.keys();
    if (keys != null) {
      source.readKeysFirst(keys.over(scan.type()));
    }
  }

  @Override
  public synchronized boolean next() throws IOException {
    if (closed) {
      throw new IOException("The scan of " + scan.table().get().fullName() + " has been closed");
    }
    long start = System.nanoTime();
    Batch columns = source.next();
    nameInput(source.file());
    batch = columns == null ? null : output.of(columns);
    readNanos += System.nanoTime() - start;
    return batch != null;
  }

  @Override
  public ColumnarBatch get() {
    return Objects.requireNonNull(batch);
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    List<CustomTaskMetric> values = new ArrayList<>(ScanMetrics.of(context));
    values.add(new PaimonNumSplitsTaskMetric(splits.size()));
    values.add(new PaimonPartitionSizeTaskMetric(splitBytes));
    values.add(new PaimonReadBatchTimeTaskMetric(TimeUnit.NANOSECONDS.toMillis(readNanos)));
    return values.toArray(CustomTaskMetric[]::new);
  }

  /** Synchronized, since a script's feeder thread may still be reading when the task ends. */
  @Override
  public synchronized void close() throws IOException {
    if (!closed) {
      closed = true;
      nameInput(null);
      Closing.all(List.of(source, context, disk, allocator));
    }
  }

  /** For {@code input_file_name()}. */
  private void nameInput(@Nullable Path current) {
    if (current == null && file != null) {
      PaimonUtils.unsetInputFileName();
    } else if (current != null && !current.equals(file)) {
      PaimonUtils.setInputFileName(current.toString());
    }
    file = current;
  }
}
