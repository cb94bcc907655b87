package dev.spillway.arrow.merge;

import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.column.BatchConsumer;
import java.io.IOException;
import org.apache.arrow.memory.BufferAllocator;

/**
 * The merge of a keyed table, a block at a time. Each step finds the run whose chunk ends first,
 * takes from every run the rows up to that point, and sorts those with the sort that made the runs.
 */
final class SortedMerge extends RunMerge {
  private final SortedOutput output;
  private int[] rows = new int[0];

  SortedMerge(RunLayout layout, BufferLimits limits, BufferAllocator allocator) {
    super(layout, limits, allocator);
    this.output = new SortedOutput(layout, limits, allocator);
  }

  @Override
  public void drainTo(BatchConsumer sink) throws IOException {
    int[] ends = new int[live.size()];
    while (refill()) {
      int contributors = markBlock(ends);
      for (int i = 0; i < live.size(); i++) {
        RunCursor cursor = live.get(i);
        if (ends[i] > cursor.position && contributors == 1) {
          sink.accept(cursor.chunk, cursor.position, ends[i]);
        } else if (ends[i] > cursor.position) {
          block.append(cursor.chunk, cursor.position, ends[i]);
        }
        cursor.position = ends[i];
      }
      if (contributors > 1) {
        emitBlock(sink);
      }
    }
  }

  @Override
  public void close() throws IOException {
    try (output) {
      super.close();
    }
  }

  /** Finds where the next block ends in each run, and counts the runs that have rows in it. */
  private int markBlock(int[] ends) {
    RunCursor bound = endingFirst();
    int contributors = 0;
    // Rows that tie with the bound may go on in its run's next chunk, so younger runs keep theirs.
    boolean takeTies = true;
    for (int i = 0; i < live.size(); i++) {
      RunCursor cursor = live.get(i);
      int limit = takeTies ? 1 : 0;
      ends[i] =
          cursor.endOf(row -> layout.compare(cursor.chunk, row, bound.chunk, bound.last()) < limit);
      contributors += ends[i] > cursor.position ? 1 : 0;
      takeTies &= cursor != bound;
    }
    return contributors;
  }

  private RunCursor endingFirst() {
    RunCursor first = live.get(0);
    for (RunCursor cursor : live) {
      if (layout.compare(cursor.chunk, cursor.last(), first.chunk, first.last()) < 0) {
        first = cursor;
      }
    }
    return first;
  }

  private void emitBlock(BatchConsumer sink) throws IOException {
    int count = block.rows();
    if (rows.length < count) {
      rows = new int[count + count / 2];
    }
    for (int i = 0; i < count; i++) {
      rows[i] = i;
    }
    output.emit(block, rows, count, sink);
    block.reset(limits.keptBytes());
  }
}
