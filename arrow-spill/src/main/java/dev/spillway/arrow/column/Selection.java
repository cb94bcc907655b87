package dev.spillway.arrow.column;

import java.util.Arrays;
import java.util.Objects;

/** Some rows of a batch, in ascending order: what a filter or a merge keeps. */
public final class Selection {
  private int[] rows = new int[0];
  private int size;

  public int size() {
    return size;
  }

  public int get(int index) {
    return rows[Objects.checkIndex(index, size)];
  }

  /** Adds a row that lies after all the others. */
  public void add(int row) {
    if (row < 0 || (size > 0 && row <= rows[size - 1])) {
      throw new IllegalArgumentException("Row " + row + " is out of order in a selection");
    }
    if (size == rows.length) {
      rows = Arrays.copyOf(rows, Math.max(64, 2 * size));
    }
    rows[size++] = row;
  }

  public void clear() {
    size = 0;
  }

  public long retainedBytes() {
    return (long) Integer.BYTES * rows.length;
  }

  int[] rows() {
    return rows;
  }
}
