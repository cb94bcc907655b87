package dev.spillway.arrow.sort;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntPredicate;

/** A position in a run, of which one chunk is in memory. */
final class RunCursor {
  /** The chunk's first row that has not been taken. */
  int position;

  private final BatchSource run;
  private Batch chunk;

  private RunCursor(BatchSource run, Batch first) {
    this.run = run;
    this.chunk = first;
  }

  /** Cursors for the runs that have rows, in the same order. */
  static List<RunCursor> start(List<BatchSource> runs) throws IOException {
    List<RunCursor> cursors = new ArrayList<>();
    for (BatchSource run : runs) {
      Batch first = run.next();
      if (first != null) {
        cursors.add(new RunCursor(run, first));
      }
    }
    return cursors;
  }

  /** Gives each cursor rows, drops those that have ended, and tells whether any is left. */
  static boolean refill(List<RunCursor> cursors) throws IOException {
    for (Iterator<RunCursor> each = cursors.iterator(); each.hasNext(); ) {
      if (!each.next().refill()) {
        each.remove();
      }
    }
    return !cursors.isEmpty();
  }

  Batch chunk() {
    return chunk;
  }

  int last() {
    return chunk.rows() - 1;
  }

  /** The end of the leading rows that pass a test. No row after one that fails may pass. */
  int endOf(IntPredicate passes) {
    int low = position;
    int high = chunk.rows();
    // The first probe is the next row, since many runs have none that passes.
    for (int probe = low; low < high; probe = (low + high) >>> 1) {
      if (passes.test(probe)) {
        low = probe + 1;
      } else {
        high = probe;
      }
    }
    return low;
  }

  private boolean refill() throws IOException {
    if (position < chunk.rows()) {
      return true;
    }
    Batch next = run.next();
    if (next != null) {
      chunk = next;
      position = 0;
    }
    return next != null;
  }
}
