package dev.spillway.arrow.assign;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.OrderedBytes;
import dev.spillway.arrow.route.KeyBuckets;
import dev.spillway.arrow.route.KeyRows;
import dev.spillway.arrow.scan.ReadContext;
import dev.spillway.arrow.scan.SplitReader;
import dev.spillway.arrow.shuffle.Parcel;
import dev.spillway.arrow.shuffle.ParcelPacker.Addressed;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import org.apache.paimon.Snapshot;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataOutputSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.SerializationUtils;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one split holds, each addressed to the task that gets the new rows of that key. A
 * parcel names the split's partition and bucket, and has each key's length and ordered bytes.
 */
public final class KeyParcels implements Closeable {
  private static final int BUFFERED_BYTES = 4 << 20;

  private final BatchSource keys;
  private final byte[] slot;
  private final KeyBuckets buckets;
  private final KeyRows hashed;
  private final OrderedBytes ordered;
  private final GrowableBytes[] waiting;
  private final Queue<Addressed> ready = new ArrayDeque<>();
  private long waitingBytes;
  private boolean ended;

  public KeyParcels(
      FileStoreTable table,
      DataSplit split,
      KeyBuckets buckets,
      ReadContext context,
      IOManager disk)
      throws IOException {
    RowType type = table.rowType().project(table.primaryKeys());
    var place = new DataOutputSerializer(64);
    SerializationUtils.serializeBinaryRow(split.partition(), place);
    place.writeInt(split.bucket());
    this.slot = place.getCopyOfBuffer();
    this.keys = new SplitReader(table, List.of(split), type, List.of(), context, disk);
    this.buckets = buckets;
    this.hashed = new KeyRows(type, table.primaryKeys());
    this.ordered = new OrderedBytes(type, table.primaryKeys(), false);
    this.waiting = new GrowableBytes[buckets.shares()];
    Arrays.setAll(waiting, share -> new GrowableBytes());
  }

  /** All of the table's files, also those that reads skip until a compaction. */
  public static List<DataSplit> splitsOf(FileStoreTable table) {
    Snapshot latest = table.snapshotManager().latestSnapshot();
    return latest == null
        ? List.of()
        : table.newSnapshotReader().withSnapshot(latest).dropStats().read().dataSplits();
  }

  /** Null at the end. */
  public @Nullable Addressed next() throws IOException {
    while (ready.isEmpty() && !ended) {
      Batch batch = keys.next();
      ended = batch == null;
      if (batch != null) {
        divide(batch);
      }
      if (ended || waitingBytes >= BUFFERED_BYTES) {
        pack();
      }
    }
    return ready.poll();
  }

  @Override
  public void close() throws IOException {
    keys.close();
  }

  private void divide(Batch batch) {
    for (int row = 0; row < batch.rows(); row++) {
      GrowableBytes out = waiting[buckets.shareOf(hashed.at(batch, row).hashCode())];
      int at = out.extend(Integer.BYTES);
      ordered.write(batch, row, out);
      GrowableBytes.setInt(out.array(), at, out.size() - at - Integer.BYTES);
      waitingBytes += out.size() - at;
    }
  }

  private void pack() {
    for (int share = 0; share < waiting.length; share++) {
      GrowableBytes bytes = waiting[share];
      if (bytes.size() > 0) {
        ready.add(
            new Addressed(share, new Parcel(slot, Arrays.copyOf(bytes.array(), bytes.size()))));
        bytes.release();
      }
    }
    waitingBytes = 0;
  }
}
