package dev.spillway.arrow.assign;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.buffer.ExternalSort;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.route.Slots;
import dev.spillway.arrow.shuffle.Parcel;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SerializationUtils;
import org.jspecify.annotations.Nullable;

/** One task's share of the table's keys, each with its slot. They are looked up in their order. */
final class StoredKeys implements Closeable {
  static final int ABSENT = -1;

  private static final SortedByLastColumn FORMAT = new SortedByLastColumn(List.of());

  private final String tableName;
  private final Slots slots;
  private final long batchBytes;
  private final Batch arrived;
  private final ExternalSort sort;
  private final GrowableBytes current = new GrowableBytes();
  private @Nullable Batch chunk;
  private int row;

  StoredKeys(FileStoreTable table, Slots slots, BufferAllocator allocator, SpillFiles spills) {
    BufferLimits limits = BufferLimits.of(table);
    this.tableName = table.fullName();
    this.slots = slots;
    this.batchBytes = limits.batchBytes() / 2;
    this.arrived = FORMAT.newBatch(allocator);
    this.sort = new ExternalSort(FORMAT, limits, allocator, spills);
  }

  /** Takes one of {@link KeyParcels}. */
  void add(Parcel parcel) throws IOException {
    var place = new DataInputDeserializer(parcel.slots());
    int partition = slots.partitionId(SerializationUtils.deserializeBinaryRow(place));
    int slot = slots.idOf(partition, place.readInt());
    byte[] keys = parcel.rows();
    for (int at = 0; at < keys.length; ) {
      int length = GrowableBytes.intAt(keys, at);
      FORMAT.numbers(arrived).appendInt(slot);
      FORMAT.sortBytes(arrived).appendBytes(keys, at + Integer.BYTES, length);
      at += Integer.BYTES + length;
    }
    if (arrived.bytes() >= batchBytes) {
      seal();
    }
  }

  ExternalSort sort() {
    return sort;
  }

  /** Ends the input. */
  void seal() throws IOException {
    sort.add(arrived);
    arrived.close();
  }

  void startLookUps() throws IOException {
    chunk = sort.next();
    load();
  }

  /** The slot of a key, or {@link #ABSENT}. Each key must sort after the one before. */
  int find(byte[] key, int length) throws IOException {
    int slot = ABSENT;
    while (chunk != null) {
      int order = Arrays.compareUnsigned(current.array(), 0, current.size(), key, 0, length);
      if (order > 0) {
        break;
      } else if (order == 0 && slot != ABSENT) {
        throw new SpillwayException(
            """
            Nothing was written to %s: it holds one of these keys twice, in the partitions or \
            buckets of two writers that ran at once, so it is unclear which row to change. Replace \
            the table's rows with one for each key, by INSERT OVERWRITE with \
            spark.sql.sources.partitionOverwriteMode=static.\
            """
                .formatted(tableName));
      } else if (order == 0) {
        slot = FORMAT.numbers(chunk).intAt(row);
      }
      if (++row == chunk.rows()) {
        chunk = sort.next();
        row = 0;
      }
      load();
    }
    return slot;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(arrived, sort));
  }

  private void load() {
    current.clear();
    if (chunk != null) {
      FORMAT.sortBytes(chunk).copyTo(row, current);
    }
  }
}
