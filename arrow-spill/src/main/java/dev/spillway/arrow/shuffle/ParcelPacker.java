package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchInput;
import dev.spillway.arrow.column.BatchIpc;
import dev.spillway.arrow.merge.RowSorter;
import dev.spillway.arrow.route.Router;
import dev.spillway.arrow.route.RowChecks;
import dev.spillway.arrow.route.Slot;
import java.io.IOException;
import java.util.Arrays;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.ChannelComputer;

/**
 * The map side of a shuffle: splits batches among the tasks that will write them, as Arrow record
 * batches. A partition's buckets go to consecutive tasks, so that they spread evenly.
 */
public final class ParcelPacker implements BatchInput, AutoCloseable {
  private static final long BATCH_BYTES = 4 << 20;
  private static final long PARCEL_BYTES = 256 << 10;

  private final int tasks;
  private final Destination destination;
  private final BufferAllocator allocator = new RootAllocator();
  private final Batch input;
  private final Batch parcel;
  private final RowChecks admission;
  private final Router router;
  private final RowSorter sorter = new RowSorter();
  private int[] taskOfSlot = new int[0];
  private int[] rows = new int[0];

  /** Takes each payload, which {@link ParcelUnpacker} reads. */
  public interface Destination {
    void accept(int task, byte[] payload);
  }

  public ParcelPacker(FileStoreTable table, int tasks, Destination destination) {
    this.tasks = tasks;
    this.destination = destination;
    this.input = Batch.of(table.rowType().getFieldTypes(), allocator);
    this.parcel = Batch.of(table.rowType().getFieldTypes(), allocator);
    this.admission = new RowChecks(table, allocator);
    this.router = new Router(table);
  }

  @Override
  public Batch input() {
    return input;
  }

  @Override
  public long batchBytes() {
    return BATCH_BYTES;
  }

  @Override
  public void flush() throws IOException {
    if (rows.length < input.rows()) {
      rows = new int[input.rows()];
    }
    int count = admission.admit(input, rows);
    int[] taskOfRow = tasksOfRows();
    sorter.sortByGroup(taskOfRow, rows, count);
    int step = input.rowsIn(PARCEL_BYTES);
    for (int from = 0; from < count; ) {
      int task = taskOfRow[rows[from]];
      int to = from + 1;
      while (to < count && to - from < step && taskOfRow[rows[to]] == task) {
        to++;
      }
      parcel.gather(input, rows, from, to);
      destination.accept(task, BatchIpc.toBytes(parcel));
      parcel.reset(BATCH_BYTES);
      from = to;
    }
    input.reset(2 * BATCH_BYTES);
  }

  @Override
  public void close() {
    input.close();
    parcel.close();
    allocator.close();
  }

  private int[] tasksOfRows() {
    int known = router.slotCount();
    int[] slots = router.route(input);
    if (router.slotCount() > known) {
      taskOfSlot = Arrays.copyOf(taskOfSlot, router.slotCount());
      for (int id = known; id < taskOfSlot.length; id++) {
        Slot slot = router.slot(id);
        taskOfSlot[id] = ChannelComputer.select(slot.partition(), slot.bucket(), tasks);
      }
    }
    int[] taskOfRow = new int[input.rows()];
    for (int row = 0; row < taskOfRow.length; row++) {
      taskOfRow[row] = taskOfSlot[slots[row]];
    }
    return taskOfRow;
  }
}
