package dev.spillway.arrow.sort;

import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.RunFormat;
import java.io.IOException;
import java.util.List;

/**
 * Cuts sorted runs into blocks, such that no row of a block sorts after a row of the next. A block
 * takes from every run the rows up to the earliest end of a chunk. Sorting each block, with the
 * sort that made the runs, completes the merge. Ties keep the order of the runs.
 */
public final class SortedMerge {
  private final RunFormat format;
  private final List<RunCursor> live;
  private final int[] ends;

  /** The caller closes the runs. */
  public SortedMerge(RunFormat format, List<BatchSource> runs) throws IOException {
    this.format = format;
    this.live = RunCursor.start(runs);
    this.ends = new int[live.size()];
  }

  /** Finds the next block, and counts the runs that have rows in it: none at the end. */
  public int findBlock() throws IOException {
    if (!RunCursor.refill(live)) {
      return 0;
    }
    RunCursor bound = endingFirst();
    int contributors = 0;
    // Rows that tie with the bound may go on in its run's next chunk, so later runs keep theirs.
    boolean takeTies = true;
    for (int i = 0; i < live.size(); i++) {
      RunCursor cursor = live.get(i);
      int limit = takeTies ? 1 : 0;
      ends[i] =
          cursor.endOf(
              row -> format.compare(cursor.chunk(), row, bound.chunk(), bound.last()) < limit);
      contributors += ends[i] > cursor.position ? 1 : 0;
      takeTies &= cursor != bound;
    }
    return contributors;
  }

  /** Gives each run's part of the block that was found. */
  public void takeBlock(BatchConsumer parts) throws IOException {
    for (int i = 0; i < live.size(); i++) {
      RunCursor cursor = live.get(i);
      if (ends[i] > cursor.position) {
        parts.accept(cursor.chunk(), cursor.position, ends[i]);
        cursor.position = ends[i];
      }
    }
  }

  private RunCursor endingFirst() {
    RunCursor first = live.get(0);
    for (RunCursor cursor : live) {
      if (format.compare(cursor.chunk(), cursor.last(), first.chunk(), first.last()) < 0) {
        first = cursor;
      }
    }
    return first;
  }
}
