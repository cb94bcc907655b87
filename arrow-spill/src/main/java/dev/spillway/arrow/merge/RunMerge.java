package dev.spillway.arrow.merge;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;

/**
 * Merges runs by moving ranges of rows. Ties keep the order of the runs, which is arrival order.
 */
public abstract sealed class RunMerge implements Closeable permits SlotMerge, SortedMerge {
  final RunLayout layout;
  final BufferLimits limits;

  /** Where ranges of several runs are put together. */
  final Batch block;

  /** The runs that have rows left, oldest first. */
  final List<RunCursor> live = new ArrayList<>();

  private final BufferAllocator allocator;
  private final List<AutoCloseable> resources = new ArrayList<>();

  RunMerge(RunLayout layout, BufferLimits limits, BufferAllocator allocator) {
    this.layout = layout;
    this.limits = limits;
    this.allocator = allocator;
    this.block = layout.newBatch(allocator);
    resources.add(block);
  }

  public static RunMerge of(RunLayout layout, BufferLimits limits, BufferAllocator allocator) {
    return layout.keyed()
        ? new SortedMerge(layout, limits, allocator)
        : new SlotMerge(layout, limits, allocator);
  }

  /** Adds a run that is younger than those before it. */
  public final void add(ReadableByteChannel run) {
    RunCursor cursor = new RunCursor(run, layout.newBatch(allocator));
    live.add(cursor);
    resources.add(cursor);
  }

  public abstract void drainTo(BatchConsumer sink) throws IOException;

  /** Gives each run rows, drops those that have ended, and tells whether any is left. */
  final boolean refill() throws IOException {
    for (Iterator<RunCursor> each = live.iterator(); each.hasNext(); ) {
      if (!each.next().refill(4 * limits.chunkBytes())) {
        each.remove();
      }
    }
    return !live.isEmpty();
  }

  @Override
  public void close() throws IOException {
    Closing.all(resources);
  }
}
