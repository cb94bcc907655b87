package dev.spillway.spark.write.exec;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.assign.KeyParcels;
import dev.spillway.arrow.route.KeyBuckets;
import dev.spillway.arrow.scan.ReadContext;
import dev.spillway.arrow.shuffle.ParcelPacker.Addressed;
import dev.spillway.spark.task.LocalDisk;
import dev.spillway.spark.task.Shipped;
import dev.spillway.spark.task.TaskMemory;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.shade.guava30.com.google.common.collect.AbstractIterator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** Sends the keys of a table whose keys cross partitions to the tasks that place its new rows. */
final class StoredKeyScan extends AbstractIterator<Addressed> implements Closeable {
  private final FileStoreTable table;
  private final KeyBuckets buckets;
  private final Iterator<DataSplit> splits;
  private final BufferAllocator allocator = new RootAllocator();
  private final IOManager disk = new LocalDisk().newIoManager();
  private final ReadContext context =
      new ReadContext(allocator, new TaskMemory(TaskContext.get().taskMemoryManager()));
  private @Nullable KeyParcels open;

  private StoredKeyScan(FileStoreTable table, KeyBuckets buckets, Iterator<DataSplit> splits) {
    this.table = table;
    this.buckets = buckets;
    this.splits = splits;
  }

  static JavaRDD<InternalRow> of(
      JavaSparkContext spark, FileStoreTable table, KeyBuckets buckets, int[] tokens) {
    List<DataSplit> all = buckets.replacesAll() ? List.of() : KeyParcels.splitsOf(table);
    if (all.isEmpty()) {
      return spark.emptyRDD();
    }
    var shipped = new Shipped<>(table);
    return spark
        .parallelize(all, Math.min(all.size(), Math.max(spark.defaultParallelism(), tokens.length)))
        .mapPartitions(
            splits -> {
              var scan = new StoredKeyScan(shipped.get(), buckets, splits);
              BatchShuffle.closeWithTask(scan);
              return ParcelRows.of(scan, tokens, ParcelRows.FROM_TABLE);
            });
  }

  @Override
  protected @Nullable Addressed computeNext() {
    try {
      Addressed next = open == null ? null : open.next();
      while (next == null && splits.hasNext()) {
        closeSplit();
        open = new KeyParcels(table, splits.next(), buckets, context, disk);
        next = open.next();
      }
      return next == null ? endOfData() : next;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.<AutoCloseable>of(this::closeSplit, context, disk, allocator));
  }

  private void closeSplit() throws IOException {
    if (open != null) {
      open.close();
    }
  }
}
