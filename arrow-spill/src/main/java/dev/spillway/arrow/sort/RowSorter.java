package dev.spillway.arrow.sort;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.RunFormat;
import java.util.Arrays;

/**
 * Orders row numbers by slot and then by sort bytes, keeping ties in arrival order. It radix-sorts
 * on eight bytes at a time, and goes on to the next eight only where rows still tie.
 */
public final class RowSorter {
  private static final int SHORT_RANGE = 32;
  private static final int MAX_RECURSION = 16;

  private final int[] counts = new int[257];
  private long[] words = new long[0];
  private long[] spareWords = new long[0];
  private int[] spareRows = new int[0];

  /** The row numbers of a range, in {@code reused} if they fit. */
  public static int[] range(int[] reused, int from, int to) {
    int count = to - from;
    int[] rows = reused.length < count ? new int[count + count / 4] : reused;
    for (int i = 0; i < count; i++) {
      rows[i] = from + i;
    }
    return rows;
  }

  /** Sorts the first {@code count} of {@code rows}, and tells whether any had to move. */
  public boolean sort(RunFormat layout, Batch batch, int[] rows, int count) {
    reserve(count);
    FixedColumn slots = layout.slots(batch);
    for (int i = 0; i < count; i++) {
      words[i] = slots == null ? 0 : slots.intAt(rows[i]);
    }
    sortByWords(rows, 0, count);
    if (layout.sorted()) {
      BytesColumn keys = layout.sortBytes(batch);
      for (int from = 0; from < count; ) {
        int to = endOfTie(from, count);
        sortByBytes(keys, rows, from, to, 0, 0);
        from = to;
      }
    }
    for (int i = 1; i < count; i++) {
      if (rows[i] < rows[i - 1]) {
        return true;
      }
    }
    return false;
  }

  /** The heap that the work arrays hold. */
  public long retainedBytes() {
    return (2L * Long.BYTES + Integer.BYTES) * words.length;
  }

  public void release() {
    words = new long[0];
    spareWords = new long[0];
    spareRows = new int[0];
  }

  private void reserve(int count) {
    if (words.length < count) {
      words = new long[count + count / 8];
      spareWords = new long[words.length];
      spareRows = new int[words.length];
    }
  }

  /** The rows agree on their first {@code agreed} bytes. */
  private void sortByBytes(
      BytesColumn keys, int[] rows, int from, int to, int agreed, int recursion) {
    if (recursion == MAX_RECURSION) {
      sortByComparison(keys, rows, from, to);
      return;
    }
    int depth = agreed;
    do {
      // No sort bytes are a prefix of others, so rows that tie up to the end of one are equal.
      if (to - from < 2 || keys.length(rows[from]) <= depth) {
        return;
      }
      for (int i = from; i < to; i++) {
        words[i] = keys.word(rows[i], depth);
      }
      depth += Long.BYTES;
    } while (endOfTie(from, to) == to);

    sortByWords(rows, from, to);
    for (int start = from; start < to; ) {
      int end = endOfTie(start, to);
      if (end - start > 1) {
        sortByBytes(keys, rows, start, end, depth, recursion + 1);
      }
      start = end;
    }
  }

  private int endOfTie(int from, int to) {
    int end = from + 1;
    while (end < to && words[end] == words[from]) {
      end++;
    }
    return end;
  }

  private void sortByWords(int[] rows, int from, int to) {
    if (to - from <= SHORT_RANGE) {
      sortByInsertion(rows, from, to);
      return;
    }
    long varying = 0;
    int sortedUpTo = from + 1;
    while (sortedUpTo < to && Long.compareUnsigned(words[sortedUpTo - 1], words[sortedUpTo]) <= 0) {
      sortedUpTo++;
    }
    if (sortedUpTo == to) {
      return;
    }
    for (int i = from; i < to; i++) {
      varying |= words[i] ^ words[from];
    }
    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
      if ((varying >>> shift & 0xFF) != 0) {
        sortByDigit(rows, from, to, shift);
      }
    }
  }

  private void sortByDigit(int[] rows, int from, int to, int shift) {
    Arrays.fill(counts, 0);
    for (int i = from; i < to; i++) {
      counts[(int) (words[i] >>> shift & 0xFF) + 1]++;
    }
    for (int digit = 1; digit < counts.length; digit++) {
      counts[digit] += counts[digit - 1];
    }
    for (int i = from; i < to; i++) {
      int target = counts[(int) (words[i] >>> shift & 0xFF)]++;
      spareWords[target] = words[i];
      spareRows[target] = rows[i];
    }
    System.arraycopy(spareWords, 0, words, from, to - from);
    System.arraycopy(spareRows, 0, rows, from, to - from);
  }

  private void sortByInsertion(int[] rows, int from, int to) {
    for (int i = from + 1; i < to; i++) {
      long word = words[i];
      int row = rows[i];
      int at = i;
      for (; at > from && Long.compareUnsigned(words[at - 1], word) > 0; at--) {
        words[at] = words[at - 1];
        rows[at] = rows[at - 1];
      }
      words[at] = word;
      rows[at] = row;
    }
  }

  private static void sortByComparison(BytesColumn keys, int[] rows, int from, int to) {
    int[] sorted =
        Arrays.stream(rows, from, to)
            .boxed()
            .sorted((left, right) -> keys.compare(left, keys, right, Integer.MAX_VALUE))
            .mapToInt(Integer::intValue)
            .toArray();
    System.arraycopy(sorted, 0, rows, from, sorted.length);
  }
}
