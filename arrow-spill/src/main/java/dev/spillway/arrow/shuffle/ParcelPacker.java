package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchIpc;
import dev.spillway.arrow.record.ClusterOrder;
import dev.spillway.arrow.route.RoutedInput;
import dev.spillway.arrow.route.RoutedRows;
import dev.spillway.arrow.route.Router;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.route.Slot;
import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.Reservation;
import dev.spillway.arrow.task.Spillable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.io.DataOutputSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SerializationUtils;
import org.jspecify.annotations.Nullable;

/** The map side of a shuffle: routes batches, and splits them into parcels for other tasks. */
public final class ParcelPacker implements RoutedInput, Spillable, AutoCloseable {
  private static final long BATCH_BYTES = 4 << 20;
  private static final long PARCEL_BYTES = 256 << 10;

  private final Leg leg;
  private final int tasks;
  private final BufferAllocator allocator = new RootAllocator();
  private final Reservation reservation;
  private final RoutedRows rows;
  private final Router router;
  private final Batch parcel;
  private final DataOutputSerializer stretches = new DataOutputSerializer(256);
  private final Deque<Addressed> ready = new ArrayDeque<>();
  private long readyBytes;
  private boolean reserving;
  private @Nullable RangeSplit ranges;
  private int[] taskOfSlot = new int[0];
  private int[] sorted = new int[0];

  /** Where the parcels go. */
  public enum Leg {
    /** To the tasks that each hold a share of a large hash index, or of the table's keys. */
    TO_INDEX,
    TO_WRITERS
  }

  /** A parcel, and the task that should get it. */
  public record Addressed(int task, Parcel parcel) {}

  public ParcelPacker(
      FileStoreTable table, Routing routing, Leg leg, int tasks, MemoryPool memory) {
    this.leg = leg;
    this.tasks = tasks;
    this.reservation = new Reservation(memory);
    this.rows =
        new RoutedRows(
            table, routing, Batch.of(table.rowType().getFieldTypes(), allocator), allocator);
    this.router = new Router(table, routing.buckets(), rows, allocator);
    this.parcel = rows.newBatch();
  }

  /** Sends each task one range of an order, for a table without buckets. */
  public void splitAt(ClusterOrder.Keys keys, List<byte[]> bounds) {
    ranges = new RangeSplit(keys, bounds, allocator);
  }

  @Override
  public RoutedRows rows() {
    return rows;
  }

  @Override
  public long batchBytes() {
    return BATCH_BYTES;
  }

  @Override
  public void flush() throws IOException {
    pack(false);
  }

  /** Packs the last rows. */
  public void finish() throws IOException {
    pack(true);
    rows.close();
    parcel.close();
    spill();
  }

  public boolean hasParcel() {
    return !ready.isEmpty();
  }

  /** The oldest parcel. Those for one task must reach it in this order. */
  public Addressed takeParcel() {
    Addressed next = ready.remove();
    readyBytes -= next.parcel().bytes();
    return next;
  }

  /**
   * Gives back all but the rows that it holds, which are at most two batches. The engine also asks
   * from within this packer's own request, when nothing may change.
   */
  @Override
  public long spill() {
    if (reserving) {
      return 0;
    }
    long before = reservation.granted();
    router.release();
    reservation.shrink(retainedBytes());
    return before - reservation.granted();
  }

  @Override
  public void close() {
    rows.close();
    parcel.close();
    if (ranges != null) {
      ranges.close();
    }
    reservation.close();
    allocator.close();
  }

  private void pack(boolean last) throws IOException {
    if (!rows.isRouted()) {
      router.route();
    }
    if (leg == Leg.TO_WRITERS) {
      router.lookUp(last);
    }
    if (ranges != null) {
      ranges.apply(rows);
    }
    int count = sortByTaskAndSlot();
    int[] slots = rows.slotOfRow();
    int step = rows.columns().rowsIn(PARCEL_BYTES);
    for (int from = 0; from < count; ) {
      int task = taskOfSlot[slots[sorted[from]]];
      int limit = Math.min(count, from + step);
      int to = from;
      stretches.clear();
      while (to < limit && taskOfSlot[slots[sorted[to]]] == task) {
        to = describeStretch(to, limit);
      }
      parcel.gather(rows.columns(), sorted, from, to);
      Parcel packed = new Parcel(stretches.getCopyOfBuffer(), BatchIpc.toBytes(parcel));
      parcel.reset(BATCH_BYTES);
      ready.add(new Addressed(task, packed));
      readyBytes += packed.bytes();
      from = to;
    }
    // A refusal changes nothing: Spark's shuffle takes the parcels next, and can spill them.
    reserving = true;
    reservation.resize(retainedBytes());
    reserving = false;
    rows.reset(2 * BATCH_BYTES);
  }

  /** Describes the sorted rows of one slot from here on, and returns where they end. */
  private int describeStretch(int from, int limit) throws IOException {
    int[] slots = rows.slotOfRow();
    int id = slots[sorted[from]];
    int to = slots[sorted[limit - 1]] == id ? limit : from + 1;
    while (to < limit && slots[sorted[to]] == id) {
      to++;
    }
    Slot slot = rows.slots().get(id);
    SerializationUtils.serializeBinaryRow(slot.partition(), stretches);
    stretches.writeInt(ranges == null ? slot.bucket() : 0);
    stretches.writeInt(to - from);
    return to;
  }

  /**
   * A counting sort, which keeps each slot's rows in order. It returns how many are not ignored.
   */
  private int sortByTaskAndSlot() {
    int size = rows.size();
    int[] slots = rows.slotOfRow();
    int[] next = new int[rows.slots().count()];
    for (int row = 0; row < size; row++) {
      if (slots[row] != RoutedRows.IGNORED) {
        next[slots[row]]++;
      }
    }
    addressNewSlots();
    long[] order =
        IntStream.range(0, next.length)
            .filter(id -> next[id] > 0)
            .mapToLong(id -> (long) taskOfSlot[id] << Integer.SIZE | id)
            .sorted()
            .toArray();
    int count = 0;
    for (long taskAndSlot : order) {
      int length = next[(int) taskAndSlot];
      next[(int) taskAndSlot] = count;
      count += length;
    }
    if (sorted.length < count) {
      sorted = new int[count + count / 4];
    }
    for (int row = 0; row < size; row++) {
      if (slots[row] != RoutedRows.IGNORED) {
        sorted[next[slots[row]]++] = row;
      }
    }
    return count;
  }

  private void addressNewSlots() {
    int known = taskOfSlot.length;
    taskOfSlot = Arrays.copyOf(taskOfSlot, rows.slots().count());
    for (int id = known; id < taskOfSlot.length; id++) {
      Slot slot = rows.slots().get(id);
      taskOfSlot[id] =
          switch (leg) {
            case TO_INDEX -> slot.awaited();
            case TO_WRITERS ->
                ranges != null && slot.isWaiting() ? slot.awaited() : router.writerOf(slot, tasks);
          };
    }
  }

  private long retainedBytes() {
    return allocator.getAllocatedMemory()
        + rows.heapBytes()
        + router.retainedBytes()
        + readyBytes
        + (long) Integer.BYTES * (sorted.length + taskOfSlot.length);
  }
}
