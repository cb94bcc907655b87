package dev.spillway.arrow.bytes;

import java.util.Arrays;

/** Numbers distinct longs in the order in which they are first seen. */
public final class LongDictionary extends IdTable {
  private static final long MAX_DENSE_SPAN = Character.MAX_VALUE - 1;

  private long[] values = new long[16];
  // While all values lie close together, their low bits name them: one load, and no comparison.
  private char[] byLowBits = new char[0];
  private long low = Long.MAX_VALUE;
  private long high = Long.MIN_VALUE;

  public LongDictionary() {
    this(1);
  }

  /** One of many, such as a wide table's, which then spend less memory on speed. */
  public LongDictionary(int tablesInUse) {
    super(tablesInUse);
  }

  /** Looks up many values, which all lie between {@code min} and {@code max}. */
  public void idsOf(long[] source, int count, long min, long max, int[] ids, int at) {
    low = Math.min(low, min);
    high = Math.max(high, max);
    long denseSpan = Math.min(MAX_DENSE_SPAN, 2L * sparseCells);
    if (count == 0 || Long.compareUnsigned(high - low, denseSpan) >= 0) {
      for (int i = 0; i < count; i++) {
        ids[at + i] = idOf(source[i]);
      }
      return;
    }
    if (byLowBits.length <= high - low) {
      byLowBits = new char[Integer.highestOneBit((int) (high - low) | 1) << 1];
    }
    char[] known = byLowBits;
    for (int i = 0; i < count; i++) {
      int cell = (int) source[i] & (known.length - 1);
      int id = known[cell] - 1;
      if (id < 0) {
        id = idOf(source[i]);
        known[cell] = (char) (id + 1);
      }
      ids[at + i] = id;
    }
  }

  public int idOf(long value) {
    int[] table = cells;
    int cell = (int) (hash(value) >>> shift);
    for (int id; (id = table[cell] - 1) >= 0; cell = (cell + 1) & (table.length - 1)) {
      if (values[id] == value) {
        return id;
      }
    }
    return add(value, cell);
  }

  /** The values by id. */
  public long[] values() {
    return values;
  }

  public long retainedBytes() {
    return 4L * cells.length + 8L * values.length + 2L * byLowBits.length;
  }

  @Override
  public void clear() {
    for (int id = 0; id < size && byLowBits.length > 0; id++) {
      byLowBits[(int) values[id] & (byLowBits.length - 1)] = 0;
    }
    low = Long.MAX_VALUE;
    high = Long.MIN_VALUE;
    super.clear();
  }

  @Override
  long hashOf(int id) {
    return hash(values[id]);
  }

  private int add(long value, int cell) {
    if (size == values.length) {
      values = Arrays.copyOf(values, size * 2);
    }
    values[size] = value;
    return occupy(cell);
  }

  private static long hash(long value) {
    return (value ^ (value >>> 32)) * GOLDEN_RATIO;
  }
}
