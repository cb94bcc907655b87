package dev.spillway.changelog.diff;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.ValueEquality;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A rewrite mostly keeps the order of its rows. So both sides are read in step, and equal rows of
 * their current batches cancel. What is left may still have partners elsewhere.
 */
final class InStep {
  /** Takes some rows of a batch. */
  interface Rest {
    void add(Batch batch, int[] rows, int count) throws IOException;
  }

  /** One side's rows. */
  static final class Side {
    private final BatchSource source;
    private final Rest rest;
    private long unread;
    private @Nullable Batch batch;
    private int[] hashes = new int[0];
    private boolean[] cancelled = new boolean[0];
    private int[] rows = new int[0];

    /** The batch's rows before this one are dealt with. */
    private int start;

    Side(BatchSource source, long rows, Rest rest) {
      this.source = source;
      this.unread = rows;
      this.rest = rest;
    }

    private @Nullable Batch fill() throws IOException {
      if (batch == null || start == batch.rows()) {
        batch = source.next();
        start = 0;
        if (batch != null) {
          unread -= batch.rows();
          hashes = RowHashes.of(batch, hashes);
          cancelled = new boolean[batch.rows()];
          rows = rows.length < batch.rows() ? new int[batch.rows()] : rows;
        }
      }
      return batch;
    }

    /** Gives up on the rows up to this one. */
    private void passOn(Batch current, int end) throws IOException {
      int count = 0;
      for (; start < end; start++) {
        if (!cancelled[start]) {
          rows[count++] = start;
        }
      }
      rest.add(current, rows, count);
    }

    private void passOnAll() throws IOException {
      for (Batch current = batch; current != null; current = fill()) {
        passOn(current, current.rows());
      }
    }
  }

  private InStep() {}

  /** Reads both sides to their ends. */
  static void cancel(Side gone, Side come, ValueEquality equality) throws IOException {
    for (Batch old = gone.fill(), fresh = come.fill();
        old != null && fresh != null;
        old = gone.fill(), fresh = come.fill()) {
      int pairs = pair(gone, old.rows(), come, fresh.rows());
      boolean[] differs = new boolean[pairs];
      equality.compare(old.columns(), gone.rows, fresh.columns(), come.rows, pairs, differs);
      int oldEnd = gone.start;
      int freshEnd = come.start;
      for (int i = 0; i < pairs; i++) {
        if (!differs[i]) {
          gone.cancelled[gone.rows[i]] = true;
          come.cancelled[come.rows[i]] = true;
          oldEnd = Math.max(oldEnd, gone.rows[i] + 1);
          freshEnd = come.rows[i] + 1;
        }
      }
      int oldLeft = old.rows() - oldEnd;
      int freshLeft = fresh.rows() - freshEnd;
      long surplus = gone.unread + oldLeft - come.unread - freshLeft;
      // Rows after the last pair may have their partners in the next batch, so one side keeps them.
      // With no pair to go by, that is the side with fewer rows to come.
      boolean oldGoesOn =
          (freshEnd > come.start || surplus == 0) ? oldLeft <= freshLeft : surplus > 0;
      gone.passOn(old, oldGoesOn ? old.rows() : oldEnd);
      come.passOn(fresh, oldGoesOn ? freshEnd : fresh.rows());
    }
    gone.passOnAll();
    come.passOnAll();
  }

  /** Pairs rows of the same hash in their order, into each side's {@code rows}, and counts them. */
  private static int pair(Side gone, int oldRows, Side come, int freshRows) {
    int[] first = new int[4 * Integer.highestOneBit(oldRows)];
    int[] next = new int[oldRows];
    int mask = first.length - 1;
    Arrays.fill(first, -1);
    for (int row = oldRows - 1; row >= gone.start; row--) {
      next[row] = first[gone.hashes[row] & mask];
      first[gone.hashes[row] & mask] = row;
    }
    int pairs = 0;
    for (int row = come.start; row < freshRows; row++) {
      int slot = come.hashes[row] & mask;
      int previous = -1;
      int partner = first[slot];
      while (partner >= 0 && gone.hashes[partner] != come.hashes[row]) {
        previous = partner;
        partner = next[partner];
      }
      if (partner >= 0) {
        if (previous < 0) {
          first[slot] = next[partner];
        } else {
          next[previous] = next[partner];
        }
        gone.rows[pairs] = partner;
        come.rows[pairs++] = row;
      }
    }
    return pairs;
  }
}
