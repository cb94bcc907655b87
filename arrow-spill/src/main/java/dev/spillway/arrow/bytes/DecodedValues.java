package dev.spillway.arrow.bytes;

import java.util.Arrays;
import java.util.function.IntFunction;

/**
 * The values behind recent ids of someone else's dictionary. Spark's and Paimon's vectors follow
 * several pointers and allocate for each value that they decode.
 */
public final class DecodedValues {
  // A power of two. Ids that collide only miss.
  private static final int CELLS = 1024;
  // An id, and the start and length of its value.
  private static final int CELL_INTS = 3;
  private static final int KEPT_BYTES = 64 << 10;

  private final int[] cells = new int[CELLS * CELL_INTS];
  private final GrowableBytes values = new GrowableBytes();
  private long dictionary = -1;

  /** Forgets the values unless this number, which is not negative, stands for their dictionary. */
  public void use(long current) {
    if (dictionary != current) {
      Arrays.fill(cells, -1);
      values.clear();
      dictionary = current;
    }
  }

  /** A handle on the value of a row's id, which is valid until the next call. */
  public int find(int id, int row, IntFunction<byte[]> valueOfRow) {
    int cell = (id & (CELLS - 1)) * CELL_INTS;
    if (cells[cell] != id) {
      byte[] value = valueOfRow.apply(row);
      cells[cell] = id;
      cells[cell + 1] = values.size();
      cells[cell + 2] = value.length;
      values.write(value, 0, value.length);
    }
    return cell;
  }

  /** Where the value lies in {@link #bytes}, until {@link #trim}. */
  public int start(int handle) {
    return cells[handle + 1];
  }

  public int length(int handle) {
    return cells[handle + 2];
  }

  public byte[] bytes() {
    return values.array();
  }

  /** Forgets the values if they have grown large. */
  public void trim() {
    if (values.size() > KEPT_BYTES) {
      dictionary = -1;
      values.release();
    }
  }
}
