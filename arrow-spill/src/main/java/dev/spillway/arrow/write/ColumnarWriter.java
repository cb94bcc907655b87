package dev.spillway.arrow.write;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.ColumnarErrors;
import dev.spillway.arrow.assign.LateKeys;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.buffer.RunBuffer;
import dev.spillway.arrow.buffer.SortedOutput;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.arrow.record.RunLayout;
import dev.spillway.arrow.route.NewKeys;
import dev.spillway.arrow.route.RoutedInput;
import dev.spillway.arrow.route.RoutedRows;
import dev.spillway.arrow.route.Router;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.route.RunColumns;
import dev.spillway.arrow.spill.SpillFiles;
import dev.spillway.arrow.task.Reservation;
import dev.spillway.arrow.task.Spillable;
import dev.spillway.arrow.write.SlotOutput.Leaving;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/**
 * One task's writer for an append or primary-key table.
 *
 * <p>While an append table has few slots, each streams into an open file. With more slots, or with
 * an order, batches become sorted runs, which are drained one slot at a time at the end. A writer
 * that is closed without {@link #finish} deletes its files. It is not thread-safe.
 */
public final class ColumnarWriter implements RoutedInput, Spillable, Closeable {
  // Below this, a row group cut short by memory pressure costs readers more than it frees.
  private static final long MIN_ROW_GROUP_BYTES = 4 << 20;

  private final FileStoreTable table;
  private final WriteContext context;
  private final BufferLimits limits;
  private final long diskBytes;
  private final int maxOpenFiles;
  private final BufferAllocator allocator = new RootAllocator();
  private final Reservation reservation;
  private final Batch batch;
  private final RoutedRows rows;
  private final Router router;
  private final RunColumns runColumns;
  private final @Nullable NewKeys newKeys;
  private final SortedOutput sorted;
  private final SpillFiles spills;
  private final RunBuffer runs;
  private final SlotOutput output;
  private int[] admitted = new int[0];
  private boolean buffering;
  private boolean givingBack;
  private boolean placingLateKeys;
  private @Nullable LateKeys lateKeys;
  private State state = State.READY;

  private enum State {
    READY,
    /**
     * Inside a step. A step that throws leaves the writer here, so that lost rows cannot be
     * committed.
     */
    BUSY,
    FINISHED,
    CLOSED
  }

  public ColumnarWriter(FileStoreTable table, Routing routing, WriteContext context) {
    RunLayout layout = RunLayout.of(table, routing.order() != null);
    this.table = table;
    this.context = context;
    this.limits = BufferLimits.of(table);
    // A file that is written early would lose to any later one, whatever the order of their rows.
    this.diskBytes = routing.input().ordered() ? Long.MAX_VALUE : limits.diskBytes();
    this.maxOpenFiles = table.coreOptions().writeMaxWritersToSpill();
    this.reservation = new Reservation(context.memory());
    this.batch = layout.newBatch(allocator);
    this.rows = new RoutedRows(table, routing, layout.valuesOf(batch), allocator);
    this.router = new Router(table, routing.buckets(), rows, allocator);
    this.newKeys = router.newKeys().orElse(null);
    this.runColumns = new RunColumns(table, layout, rows, routing.order());
    this.sorted = new SortedOutput(layout, limits, allocator);
    this.spills = SpillFiles.of(context.spillDisk(), table.coreOptions());
    this.runs = new RunBuffer(layout, limits, allocator, spills);
    this.output = new SlotOutput(table, context, rows.slots()::get, allocator);
    this.buffering = layout.sorted();
  }

  @Override
  public RoutedRows rows() {
    return rows;
  }

  @Override
  public long batchBytes() {
    return limits.batchBytes();
  }

  @Override
  public void flush() throws IOException {
    begin();
    takeBatch(false);
    stayInBudget();
    state = State.READY;
  }

  /**
   * Frees what memory it can for another consumer, and returns the bytes given back to the pool.
   */
  @Override
  public long spill() throws IOException {
    if (state != State.READY) {
      return 0;
    }
    long before = reservation.granted();
    begin();
    givingBack = true;
    // The engine asks only between rows, so the batch is whole.
    takeBatch(false);
    router.release();
    freeMemory();
    output.release();
    reservation.shrink(retainedBytes());
    givingBack = false;
    state = State.READY;
    return Math.max(0, before - reservation.granted());
  }

  /** Writes all that is left. From here on, the files are the caller's to commit or to delete. */
  public List<CommitMessage> finish() throws IOException {
    begin();
    if (newKeys != null && newKeys.isFull()) {
      placeLateKeys();
    }
    takeBatch(true);
    releaseBatch();
    router.release();
    runs.drainTo(toFiles(Leaving.HAND_OVER));
    output.handOverAll();
    if (newKeys != null) {
      newKeys.writeIndexes();
    }
    state = State.FINISHED;
    return messages();
  }

  public WriteStats stats() {
    return output.stats(spills, reservation.peak());
  }

  /** The most that was ever held in Arrow buffers. Tests hold the memory bounds against it. */
  public long peakOffHeapBytes() {
    return allocator.getPeakMemoryAllocation();
  }

  /** Fails if an Arrow buffer has leaked. */
  @Override
  public void close() throws IOException {
    if (state == State.CLOSED) {
      return;
    }
    boolean abandoned = state != State.FINISHED;
    state = State.CLOSED;
    // A killed task's thread is interrupted, and would fail the calls that remove its files.
    boolean interrupted = Thread.interrupted();
    try {
      Closing.all(
          List.<AutoCloseable>of(
              batch, rows, sorted, output, this::closeLateKeys, spills, reservation, allocator));
    } finally {
      if (abandoned) {
        output.deleteAll();
        UncommittedFiles.delete(table, messages());
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void begin() {
    if (state != State.READY) {
      throw ColumnarErrors.writerBroken(table.fullName());
    }
    state = State.BUSY;
  }

  private void takeBatch(boolean last) throws IOException {
    if (rows.size() == 0) {
      return;
    }
    if (!rows.isRouted()) {
      router.route();
      router.lookUp(last);
    }
    if (newKeys != null) {
      assignNewKeys(newKeys);
    }
    runColumns.stamp(batch);
    int count = listAdmitted();
    if (!buffering && rows.slots().count() > maxOpenFiles) {
      buffering = true;
      output.finishFiles();
    }
    if (last && runs.isEmpty()) {
      sorted.emit(batch, admitted, count, toFiles(Leaving.HAND_OVER));
    } else if (buffering) {
      runs.seal(sink -> sorted.emit(batch, admitted, count, sink), batch.bytes());
    } else {
      sorted.emit(batch, admitted, count, toFiles(Leaving.KEEP_FILE_OPEN));
      output.leave(Leaving.KEEP_FILE_OPEN);
    }
    batch.reset(limits.keptBytes());
    rows.clear();
  }

  private void assignNewKeys(NewKeys keys) throws IOException {
    boolean waits = keys.isFull() && !placingLateKeys;
    keys.assign(rows, waits);
    if (waits) {
      if (lateKeys == null) {
        lateKeys = new LateKeys(rows, keys, limits, allocator, spills);
      }
      lateKeys.takeWaiting();
    }
  }

  private void placeLateKeys() throws IOException {
    takeBatch(false);
    placingLateKeys = true;
    while (lateKeys != null && lateKeys.giveBackSome()) {
      context.checkCancelled().run();
      takeBatch(false);
      stayInBudget();
    }
    closeLateKeys();
  }

  private void closeLateKeys() throws IOException {
    if (lateKeys != null) {
      lateKeys.close();
      lateKeys = null;
    }
  }

  private void stayInBudget() throws IOException {
    while (isOverBudget() && runs.memoryBytes() > 0 && hasDiskRoom()) {
      runs.spillSome();
    }
    if (isOverBudget()) {
      freeMemory();
    }
  }

  /** Lists the rows that the table does not ignore, and returns their count. */
  private int listAdmitted() {
    int size = rows.size();
    int[] slots = rows.slotOfRow();
    if (admitted.length < size) {
      admitted = new int[slots.length];
    }
    int count = 0;
    for (int row = 0; row < size; row++) {
      admitted[count] = row;
      count += slots[row] == RoutedRows.IGNORED ? 0 : 1;
    }
    return count;
  }

  private void releaseBatch() {
    batch.close();
    rows.close();
    sorted.release();
    admitted = new int[0];
  }

  private List<CommitMessage> messages() {
    return Stream.concat(
            output.messages().stream(),
            newKeys == null ? Stream.empty() : newKeys.messages().stream())
        .toList();
  }

  /** Whether Spark refuses what is held, or one more run would overfill the write buffer. */
  private boolean isOverBudget() {
    return !reserve()
        || (runs.memoryBytes() > 0 && runs.memoryBytes() + limits.batchBytes() > limits.runBytes());
  }

  private boolean hasDiskRoom() {
    return spills.bytesOnDisk() < diskBytes;
  }

  private void freeMemory() throws IOException {
    releaseBatch();
    if (lateKeys != null) {
      lateKeys.spill();
    }
    if (runs.memoryBytes() > 0 && hasDiskRoom()) {
      runs.spill();
    } else if (runs.memoryBytes() > 0) {
      runs.drainTo(toFiles(Leaving.FINISH_FILE));
      output.leave(Leaving.FINISH_FILE);
    }
    output.flushRowGroups(MIN_ROW_GROUP_BYTES);
    reservation.shrink(retainedBytes());
  }

  private BatchConsumer toFiles(Leaving leaving) {
    return (ordered, from, to) -> {
      context.checkCancelled().run();
      output.write(ordered, from, to, leaving);
      if (!reserve()) {
        output.flushRowGroups(MIN_ROW_GROUP_BYTES);
      }
    };
  }

  /** To ask for more while giving back could make the consumer that is waiting spill in turn. */
  private boolean reserve() {
    return !givingBack && reservation.resize(retainedBytes());
  }

  private long retainedBytes() {
    return allocator.getAllocatedMemory()
        + rows.heapBytes()
        + (long) Integer.BYTES * admitted.length
        + router.retainedBytes()
        + (newKeys == null ? 0 : newKeys.retainedBytes())
        + (lateKeys == null ? 0 : lateKeys.retainedBytes())
        + sorted.retainedBytes()
        + runs.retainedBytes()
        + output.retainedBytes();
  }
}
