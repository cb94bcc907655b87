package dev.spillway.spark.scan;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.scan.MergedSplit;
import dev.spillway.arrow.scan.ReaderBatches;
import dev.spillway.spark.vector.SparkBatches;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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
import org.apache.paimon.table.source.TableRead;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** One task's splits, one after the other. */
final class ScanReader implements PartitionReader<ColumnarBatch> {
  private final ScanReaders scan;
  private final List<Split> splits;
  private final BufferAllocator allocator = new RootAllocator();
  private final IOManager disk = SparkUtils.createIOManager();
  private final TableRead read;
  private final SparkBatches output;
  private int opened;
  private @Nullable BatchSource source;
  private @Nullable Path file;
  private @Nullable ColumnarBatch batch;
  private long readNanos;
  private boolean closed;

  ScanReader(ScanReaders scan, List<Split> splits) {
    this.scan = scan;
    this.splits = splits;
    this.read = scan.read().newRead().withIOManager(disk);
    this.output = new SparkBatches(scan.read().readType());
  }

  @Override
  public synchronized boolean next() throws IOException {
    if (closed) {
      throw new IOException("The scan of " + scan.table().fullName() + " has been closed");
    }
    long start = System.nanoTime();
    Batch columns = null;
    while (columns == null && (source != null || opened < splits.size())) {
      BatchSource current = source != null ? source : open(splits.get(opened++));
      source = current;
      columns = current.next();
      if (columns == null) {
        closeSplit();
      } else if (current instanceof ReaderBatches rows) {
        nameInput(rows.file());
      }
    }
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
    return new CustomTaskMetric[] {
      new PaimonNumSplitsTaskMetric(splits.size()),
      new PaimonPartitionSizeTaskMetric(splits.stream().mapToLong(SplitUtils::splitSize).sum()),
      new PaimonReadBatchTimeTaskMetric(TimeUnit.NANOSECONDS.toMillis(readNanos))
    };
  }

  /** Synchronized, since a script's feeder thread may still be reading when the task ends. */
  @Override
  public synchronized void close() throws IOException {
    if (!closed) {
      closed = true;
      Closing.all(List.<AutoCloseable>of(this::closeSplit, disk, allocator));
    }
  }

  private BatchSource open(Split split) throws IOException {
    RowType type = scan.read().readType();
    Optional<BatchSource> merged =
        MergedSplit.open(scan.table(), split, type, scan.filters(), allocator);
    return merged.isPresent()
        ? merged.get()
        : new ReaderBatches(read.createReader(split), type, /* withPositions= */ false, allocator);
  }

  /** For {@code input_file_name()}. */
  private void nameInput(@Nullable Path current) {
    if (current != null && !current.equals(file)) {
      file = current;
      PaimonUtils.setInputFileName(current.toString());
    }
  }

  private void closeSplit() throws IOException {
    BatchSource ended = source;
    source = null;
    file = null;
    PaimonUtils.unsetInputFileName();
    if (ended != null) {
      ended.close();
    }
  }
}
