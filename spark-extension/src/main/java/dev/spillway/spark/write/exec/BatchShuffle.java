package dev.spillway.spark.write.exec;

import dev.spillway.arrow.assign.KeyPlacer;
import dev.spillway.arrow.record.ClusterOrder;
import dev.spillway.arrow.route.KeyBuckets;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.shuffle.ParcelPacker;
import dev.spillway.arrow.shuffle.ParcelPacker.Addressed;
import dev.spillway.arrow.shuffle.ParcelUnpacker;
import dev.spillway.spark.task.LocalDisk;
import dev.spillway.spark.task.TaskMemory;
import dev.spillway.spark.vector.Ingest;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.commons.lang3.function.Failable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** The map side of a shuffle before a write: routed Arrow batches travel instead of rows. */
final class BatchShuffle implements Iterator<Addressed> {
  private final ParcelPacker packer;
  private final Feed feed;
  private boolean ended;

  /** What each task needs to make its packer. Only a sorted write has {@code bounds}. */
  record Spec(
      FileStoreTable table, Routing routing, ParcelPacker.Leg leg, int tasks, List<byte[]> bounds)
      implements Serializable {}

  private interface Feed {
    /** Gives the packer a little more input, or all that is left and then returns false. */
    boolean next() throws IOException;
  }

  private BatchShuffle(ParcelPacker packer, Feed feed) {
    this.packer = packer;
    this.feed = feed;
  }

  static BatchShuffle ofRows(Spec spec, Iterator<InternalRow> rows) {
    ParcelPacker packer = newPacker(spec);
    Ingest ingest = new Ingest(spec.routing().input().type(), packer);
    return new BatchShuffle(
        packer,
        () -> {
          if (!rows.hasNext()) {
            ingest.finish();
            return false;
          }
          ingest.add(rows.next());
          return true;
        });
  }

  static BatchShuffle ofBatches(Spec spec, Iterator<ColumnarBatch> batches) {
    ParcelPacker packer = newPacker(spec);
    return new BatchShuffle(
        packer, new BatchFeed(batches, new Ingest(spec.routing().input().type(), packer)));
  }

  static BatchShuffle ofParcels(Spec spec, Iterator<InternalRow> parcels) {
    ParcelPacker packer = newPacker(spec);
    if (spec.routing().buckets() instanceof KeyBuckets) {
      return new BatchShuffle(packer, placing(spec, parcels, packer));
    }
    ParcelUnpacker unpacker = new ParcelUnpacker(packer);
    closeWithTask(unpacker);
    return new BatchShuffle(
        packer,
        () -> {
          if (!parcels.hasNext()) {
            return false;
          }
          unpacker.unpack(ParcelRows.parcelIn(parcels.next()));
          return true;
        });
  }

  /** The last one registered is closed first. */
  static void closeWithTask(AutoCloseable resource) {
    TaskContext.get()
        .addTaskCompletionListener((TaskCompletionListener) task -> Failable.run(resource::close));
  }

  private static Feed placing(Spec spec, Iterator<InternalRow> parcels, ParcelPacker packer) {
    TaskContext task = TaskContext.get();
    var place =
        new KeyPlacer.Task(
            task.partitionId(),
            task.numPartitions(),
            new TaskMemory(task.taskMemoryManager()),
            new LocalDisk());
    var placer = new KeyPlacer(spec.table(), spec.routing(), packer, place);
    closeWithTask(placer);
    return () -> {
      if (!parcels.hasNext()) {
        task.killTaskIfInterrupted();
        boolean more = placer.placeSome();
        task.taskMetrics().incDiskBytesSpilled(more ? 0 : placer.spilledBytes());
        return more;
      }
      InternalRow parcel = parcels.next();
      if (ParcelRows.senderOf(parcel) == ParcelRows.FROM_TABLE) {
        placer.addStoredKeys(ParcelRows.parcelIn(parcel));
      } else {
        placer.addRows(ParcelRows.parcelIn(parcel), ParcelRows.senderOf(parcel));
      }
      return true;
    };
  }

  @Override
  public boolean hasNext() {
    try {
      while (!packer.hasParcel() && !ended) {
        if (!feed.next()) {
          ended = true;
          packer.finish();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return packer.hasParcel();
  }

  @Override
  public Addressed next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return packer.takeParcel();
  }

  private static ParcelPacker newPacker(Spec spec) {
    TaskContext task = TaskContext.get();
    TaskMemory memory = new TaskMemory(task.taskMemoryManager());
    ParcelPacker packer =
        new ParcelPacker(spec.table(), spec.routing(), spec.leg(), spec.tasks(), memory);
    ClusterOrder order = spec.routing().order();
    if (order != null) {
      packer.splitAt(order.keysOf(spec.table().rowType()), spec.bounds());
    }
    memory.spillFrom(packer);
    closeWithTask(packer);
    return packer;
  }

  /** Feeds a slice at a time, so that a batch of large values is never all in parcels at once. */
  private static final class BatchFeed implements Feed {
    private final Iterator<ColumnarBatch> batches;
    private final Ingest ingest;
    private @Nullable ColumnarBatch batch;
    private int position;

    BatchFeed(Iterator<ColumnarBatch> batches, Ingest ingest) {
      this.batches = batches;
      this.ingest = ingest;
    }

    @Override
    public boolean next() throws IOException {
      if (batch != null && position < batch.numRows()) {
        position = ingest.add(batch, position);
        return true;
      }
      batch = batches.hasNext() ? batches.next() : null;
      position = 0;
      if (batch == null) {
        ingest.finish();
      }
      return batch != null;
    }
  }
}
