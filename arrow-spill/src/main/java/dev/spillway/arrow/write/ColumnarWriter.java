package dev.spillway.arrow.write;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.ColumnarErrors;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.buffer.RunBuffer;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.BatchInput;
import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.arrow.merge.RunLayout;
import dev.spillway.arrow.merge.SortedOutput;
import dev.spillway.arrow.route.Router;
import dev.spillway.arrow.route.RowChecks;
import dev.spillway.arrow.route.RunColumns;
import dev.spillway.arrow.spill.SpillFiles;
import dev.spillway.arrow.task.Reservation;
import dev.spillway.arrow.write.SlotOutput.Leaving;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;

/**
 * One task's writer for an append or fixed-bucket primary-key table.
 *
 * <p>While an append table has few slots, each streams into an open file. With more slots, or with
 * keys to sort, batches become sorted runs, which are drained one slot at a time at the end. A
 * writer that is closed without {@link #finish} deletes its files. It is not thread-safe.
 */
public final class ColumnarWriter implements BatchInput, Closeable {
  // Below this, a row group cut short by memory pressure costs readers more than it frees.
  private static final long MIN_ROW_GROUP_BYTES = 4 << 20;

  private final FileStoreTable table;
  private final WriteContext context;
  private final BufferLimits limits;
  private final int maxOpenFiles;
  private final BufferAllocator allocator = new RootAllocator();
  private final Reservation reservation;
  private final Batch batch;
  private final Batch input;
  private final RowChecks admission;
  private final Router router;
  private final RunColumns stamper;
  private final SortedOutput sorted;
  private final SpillFiles spills;
  private final RunBuffer runs;
  private final SlotOutput output;
  private int[] admitted = new int[0];
  private boolean buffering;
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

  public ColumnarWriter(FileStoreTable table, WriteContext context) {
    RunLayout layout = RunLayout.of(table);
    this.table = table;
    this.context = context;
    this.limits = BufferLimits.of(table);
    this.maxOpenFiles = table.coreOptions().writeMaxWritersToSpill();
    this.reservation = new Reservation(context.memory());
    this.batch = layout.newBatch(allocator);
    this.input = layout.valuesOf(batch);
    this.admission = new RowChecks(table, allocator);
    this.router = new Router(table);
    this.stamper = new RunColumns(table, layout);
    this.sorted = new SortedOutput(layout, limits, allocator);
    this.spills = new SpillFiles(context.spillDisk(), table.coreOptions().spillCompressOptions());
    this.runs = new RunBuffer(layout, limits, allocator, spills);
    this.output = new SlotOutput(table, context, router, allocator);
    this.buffering = layout.keyed();
  }

  @Override
  public Batch input() {
    return input;
  }

  @Override
  public long batchBytes() {
    return limits.batchBytes();
  }

  @Override
  public void flush() throws IOException {
    begin();
    takeBatch(false);
    while (isOverBudget() && runs.memoryBytes() > 0 && hasDiskRoom()) {
      runs.spillSome();
    }
    if (isOverBudget()) {
      freeMemory();
    }
    state = State.READY;
  }

  /**
   * Frees what memory it can for another consumer, and returns the bytes given back to the pool.
   */
  public long spill() throws IOException {
    if (state != State.READY) {
      return 0;
    }
    long before = reservation.granted();
    begin();
    freeMemory();
    state = State.READY;
    return Math.max(0, before - reservation.granted());
  }

  /** Writes all that is left. From here on, the files are the caller's to commit or to delete. */
  public List<CommitMessage> finish() throws IOException {
    begin();
    takeBatch(true);
    batch.close();
    runs.drainTo(toFiles(Leaving.HAND_OVER));
    output.handOverAll();
    state = State.FINISHED;
    return output.messages();
  }

  public WriteStats stats() {
    return output.files().stats(spills, reservation.peak());
  }

  /** The most that was ever held in Arrow buffers. */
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
      Closing.all(List.of(batch, sorted, output, spills, reservation, allocator));
    } finally {
      if (abandoned) {
        output.files().deleteAll();
        UncommittedFiles.delete(table, output.messages());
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
    if (batch.rows() == 0) {
      return;
    }
    if (admitted.length < batch.rows()) {
      admitted = new int[batch.rows()];
    }
    int count = admission.admit(input, admitted);
    int[] slots = router.route(input);
    stamper.stamp(batch, slots, router.slotCount(), admission);
    if (!buffering && router.slotCount() > maxOpenFiles) {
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
  }

  /** Whether Spark refuses what is held, or one more run would overfill the write buffer. */
  private boolean isOverBudget() {
    return !reserve()
        || (runs.memoryBytes() > 0 && runs.memoryBytes() + limits.batchBytes() > limits.runBytes());
  }

  private boolean hasDiskRoom() {
    return spills.bytesOnDisk() < limits.diskBytes();
  }

  private void freeMemory() throws IOException {
    if (runs.memoryBytes() > 0 && hasDiskRoom()) {
      runs.spill();
    } else if (runs.memoryBytes() > 0) {
      runs.drainTo(toFiles(Leaving.FINISH_FILE));
      output.leave(Leaving.FINISH_FILE);
    }
    output.files().flushRowGroups(MIN_ROW_GROUP_BYTES);
    reservation.shrink(retainedBytes());
  }

  private BatchConsumer toFiles(Leaving leaving) {
    return (rows, from, to) -> {
      context.checkCancelled().run();
      output.write(rows, from, to, leaving);
      if (!reserve()) {
        output.files().flushRowGroups(MIN_ROW_GROUP_BYTES);
      }
    };
  }

  private boolean reserve() {
    return reservation.resize(retainedBytes());
  }

  private long retainedBytes() {
    return allocator.getAllocatedMemory() + runs.memoryBytes() + output.files().retainedBytes();
  }
}
