package dev.spillway.arrow.assign;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.route.KeyBuckets;
import dev.spillway.arrow.route.Partitions;
import dev.spillway.arrow.route.RoutedInput;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.route.Slots;
import dev.spillway.arrow.shuffle.Parcel;
import dev.spillway.arrow.spill.SpillFiles;
import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.Reservation;
import dev.spillway.arrow.task.SpillDisk;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;

/**
 * Gives each row of a task's keys its slot, by Paimon's rules. A key in the row's partition keeps
 * its bucket. A key in another partition is deleted there under {@code deduplicate}, takes the row
 * there under the engines that combine values, and drops the row under {@code first-row}.
 */
public final class KeyPlacer implements Closeable {
  /** What the shuffle that takes our output needs at least, since we cannot spill by then. */
  private static final long HEADROOM_BYTES = 64 << 20;

  private final FileStoreTable table;
  private final RoutedInput output;
  private final Slots slots;
  private final long heldBytes;
  private final BufferAllocator allocator = new RootAllocator();
  private final Reservation reservation;
  private final SpillFiles spills;
  private final StoredKeys stored;
  private final RowsByKey rows;
  private final Partitions partitions;
  private final OwnBuckets buckets;
  private final MergeEngine engine;
  private final Batch moved;
  private final int[] movedSlot = new int[1];
  private GrowableBytes key = new GrowableBytes();
  private GrowableBytes lastKey = new GrowableBytes();
  private int lastKeyLength = -1;
  private int slotOfKey;
  private int[] ids = new int[0];
  private boolean placing;

  /** Where a task stands among those that place a write's keys. */
  public record Task(int number, int count, MemoryPool memory, SpillDisk disk) {}

  public KeyPlacer(FileStoreTable table, Routing routing, RoutedInput output, Task task) {
    this.table = table;
    this.output = output;
    this.slots = output.rows().slots();
    this.heldBytes = BufferLimits.of(table).runBytes() / 2;
    this.reservation = new Reservation(task.memory());
    this.spills = SpillFiles.of(task.disk(), table.coreOptions());
    this.stored = new StoredKeys(table, slots, allocator, spills);
    this.rows = new RowsByKey(table, routing, allocator, spills);
    this.partitions = new Partitions(table.rowType(), table.partitionKeys(), slots);
    this.buckets =
        new OwnBuckets(table, (KeyBuckets) routing.buckets(), slots, task.number(), task.count());
    this.engine = table.coreOptions().mergeEngine();
    this.moved = rows.rows().newBatch();
  }

  /** Takes one of {@link KeyParcels}. */
  public void addStoredKeys(Parcel parcel) throws IOException {
    stored.add(parcel);
    makeRoom();
  }

  public void addRows(Parcel parcel, int sender) throws IOException {
    rows.add(parcel, sender);
    makeRoom();
  }

  /** Ends the input. Each call gives the output a few more rows, and the last returns false. */
  public boolean placeSome() throws IOException {
    if (!placing) {
      placing = true;
      stored.seal();
      rows.seal();
      makeRoom();
      stored.startLookUps();
    }
    Batch sorted = rows.sort().next();
    if (sorted != null) {
      place(sorted);
      output.flushIfFull();
    }
    return sorted != null;
  }

  public long spilledBytes() {
    return spills.bytesWritten();
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(moved, rows, stored, spills, reservation, allocator));
  }

  private void makeRoom() throws IOException {
    long held = stored.sort().retainedBytes() + rows.sort().retainedBytes();
    if (held > heldBytes || !reservation.resize(retainedBytes() + Math.min(held, HEADROOM_BYTES))) {
      stored.sort().spill();
      rows.sort().spill();
    }
    reservation.shrink(retainedBytes());
  }

  private long retainedBytes() {
    return allocator.getAllocatedMemory()
        + stored.sort().retainedBytes()
        + rows.sort().retainedBytes();
  }

  /** {@link #ids} first holds each row's partition, and then its slot. */
  private void place(Batch sorted) throws IOException {
    int count = sorted.rows();
    if (ids.length < count) {
      ids = new int[count];
    }
    partitions.assign(sorted, ids);
    int passed = 0;
    for (int row = 0; row < count; row++) {
      if (beginsKey(sorted, row)) {
        slotOfKey = stored.find(lastKey.array(), lastKeyLength);
      }
      if (slotOfKey != StoredKeys.ABSENT && slots.partitionOf(slotOfKey) != ids[row]) {
        output.rows().append(sorted, ids, passed, row);
        if (engine != MergeEngine.FIRST_ROW) {
          sendToOldSlot(sorted, row);
        }
        if (engine != MergeEngine.DEDUPLICATE) {
          passed = row + 1;
          continue;
        }
        passed = row;
        slotOfKey = StoredKeys.ABSENT;
      }
      if (slotOfKey == StoredKeys.ABSENT) {
        slotOfKey = buckets.take(ids[row]);
      }
      ids[row] = slotOfKey;
    }
    output.rows().append(sorted, ids, passed, count);
  }

  private boolean beginsKey(Batch sorted, int row) {
    key.clear();
    int length = rows.copyKey(sorted, row, key);
    if (length == lastKeyLength
        && Arrays.equals(key.array(), 0, length, lastKey.array(), 0, length)) {
      return false;
    }
    GrowableBytes free = lastKey;
    lastKey = key;
    lastKeyLength = length;
    key = free;
    return true;
  }

  /** A copy of the row with the old partition's values: as a delete, under deduplicate. */
  private void sendToOldSlot(Batch sorted, int row) {
    RowType type = table.rowType();
    InternalRow partition = slots.get(slotOfKey).partition();
    int kindColumn = type.getFieldCount();
    for (int i = 0; i < moved.columns().size(); i++) {
      int field =
          i < kindColumn ? table.partitionKeys().indexOf(type.getFields().get(i).name()) : -1;
      if (field >= 0) {
        DataType fieldType = type.getTypeAt(i);
        PaimonValues.append(
            moved.column(i), fieldType, InternalRowUtils.get(partition, field, fieldType));
      } else if (i == kindColumn && engine == MergeEngine.DEDUPLICATE) {
        ((FixedColumn) moved.column(i)).appendInt(RowKind.DELETE.toByteValue());
      } else {
        moved.column(i).append(sorted.column(i), row, row + 1);
      }
    }
    movedSlot[0] = slotOfKey;
    output.rows().append(moved, movedSlot, 0, 1);
    moved.columns().forEach(Column::clear);
  }
}
