package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.io.IOException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Chooses the rows of a row group that are read, a few thousand at a time. */
final class Selection {
  private static final int LONGEST_REST = 64;

  /** Rising. Those from {@link #next} to {@link #end} are still to be read. */
  final int[] rows = new int[Window.ENTRIES + Long.BYTES];

  int next;
  int end;

  private final @Nullable RowTest filter;
  private final byte[] verdicts = new byte[Window.ENTRIES + Long.BYTES];
  private BitSet candidates = new BitSet();
  private int position;
  private int rest;
  private int nextRest = 1;

  Selection(@Nullable RowTest filter) {
    this.filter = filter;
  }

  /** Starts on a row group, of whose rows these are wanted. It takes the set over. */
  void start(BitSet wanted, int groupRows) throws IOException {
    candidates = wanted;
    if (filter != null) {
      candidates.and(filter.candidates(groupRows));
    }
    position = 0;
  }

  /** Makes sure that there is a row to read, and returns false at the row group's end. */
  boolean advance() throws IOException {
    while (next == end) {
      int first = candidates.nextSetBit(position);
      if (first < 0) {
        return false;
      }
      int count = candidates.previousSetBit(first + Window.ENTRIES - 1) + 1 - first;
      next = 0;
      if (filter == null || rest > 0) {
        rest = Math.max(0, rest - 1);
        takeCandidates(first, first + count);
      } else {
        count = filter.test(first, count, verdicts);
        takePassing(first, count);
      }
      position = first + count;
    }
    return true;
  }

  private void takeCandidates(int from, int to) {
    BitSet some = candidates.get(from, to);
    int count = 0;
    for (int start = 0; start >= 0; ) {
      int stop = some.nextClearBit(start);
      for (int row = from + start; row < from + stop; row++) {
        rows[count++] = row;
      }
      start = some.nextSetBit(stop);
    }
    end = count;
  }

  private void takePassing(int first, int count) {
    BitSet some = candidates.get(first, first + count);
    for (int gap = some.nextClearBit(0); gap < count; gap = some.nextClearBit(gap + 1)) {
      verdicts[gap] = 0;
    }
    GrowableBytes.setLong(verdicts, count, 0);
    int passing = 0;
    for (int at = 0; at < count; at += Long.BYTES) {
      if (GrowableBytes.longAt(verdicts, at) != 0) {
        for (int i = at; i < at + Long.BYTES; i++) {
          rows[passing] = first + i;
          passing += verdicts[i];
        }
      }
    }
    end = passing;
    // A filter that keeps most rows costs more than it saves, so it rests for longer each time.
    boolean keepsMost = passing > Window.ENTRIES / 8 && passing > some.cardinality() * 7L / 8;
    rest = keepsMost ? nextRest : 0;
    nextRest = keepsMost ? Math.min(LONGEST_REST, 2 * nextRest) : 1;
  }
}
