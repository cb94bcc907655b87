package dev.spillway.arrow.column;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** Values of four or eight bytes. Floating-point values are held as their bits. */
public final class FixedColumn extends Column {
  private final OffHeapBuffer data;
  private final int width;

  FixedColumn(BufferAllocator allocator, int width) {
    super(allocator);
    this.data = new OffHeapBuffer(allocator);
    this.width = width;
  }

  public int width() {
    return width;
  }

  public int intAt(int row) {
    assert width == Integer.BYTES && holds(row) : row;
    return MemoryUtil.getInt(data.address() + 4L * row);
  }

  public long longAt(int row) {
    assert width == Long.BYTES && holds(row) : row;
    return MemoryUtil.getLong(data.address() + 8L * row);
  }

  /** The value at either width, sign-extended. */
  public long valueAt(int row) {
    return width == Long.BYTES ? longAt(row) : intAt(row);
  }

  public void appendInt(int value) {
    assert width == Integer.BYTES;
    MemoryUtil.putInt(data.reserve(4L * size + 4) + 4L * size, value);
    size++;
  }

  public void appendLong(long value) {
    assert width == Long.BYTES;
    MemoryUtil.putLong(data.reserve(8L * size + 8) + 8L * size, value);
    size++;
  }

  /** Appends a value at either width. */
  public void appendValue(long value) {
    if (width == Long.BYTES) {
      appendLong(value);
    } else {
      appendInt((int) value);
    }
  }

  public void append(boolean[] values, int from, int to) {
    long target = extend(Integer.BYTES, from, to, values.length);
    for (int i = from; i < to; i++) {
      MemoryUtil.putInt(target + 4L * i, values[i] ? 1 : 0);
    }
  }

  public void append(byte[] values, int from, int to) {
    long target = extend(Integer.BYTES, from, to, values.length);
    for (int i = from; i < to; i++) {
      MemoryUtil.putInt(target + 4L * i, values[i]);
    }
  }

  public void append(short[] values, int from, int to) {
    long target = extend(Integer.BYTES, from, to, values.length);
    for (int i = from; i < to; i++) {
      MemoryUtil.putInt(target + 4L * i, values[i]);
    }
  }

  public void append(int[] values, int from, int to) {
    long target = extend(Integer.BYTES, from, to, values.length);
    for (int i = from; i < to; i++) {
      MemoryUtil.putInt(target + 4L * i, values[i]);
    }
  }

  public void append(float[] values, int from, int to) {
    long target = extend(Integer.BYTES, from, to, values.length);
    for (int i = from; i < to; i++) {
      MemoryUtil.putInt(target + 4L * i, Float.floatToRawIntBits(values[i]));
    }
  }

  public void append(double[] values, int from, int to) {
    long target = extend(Long.BYTES, from, to, values.length);
    for (int i = from; i < to; i++) {
      MemoryUtil.putLong(target + 8L * i, Double.doubleToRawLongBits(values[i]));
    }
  }

  /** A column of four-byte values takes the low half of each. */
  public void append(long[] values, int from, int to) {
    long target = extend(width, from, to, values.length);
    if (width == Long.BYTES) {
      for (int i = from; i < to; i++) {
        MemoryUtil.putLong(target + 8L * i, values[i]);
      }
    } else {
      for (int i = from; i < to; i++) {
        MemoryUtil.putInt(target + 4L * i, (int) values[i]);
      }
    }
  }

  /** Appends little-endian values that lie end to end. */
  public void appendPlain(byte[] values, int at, int count) {
    Objects.checkFromIndexSize(at, Math.multiplyExact(count, width), values.length);
    MemoryUtil.copyToMemory(values, at, extend(width, 0, count, count), (long) count * width);
  }

  /**
   * Appends those of some little-endian values, which lie end to end from {@code base} on, that the
   * picks name. A negative pick gives a zero.
   */
  public void appendPicked(byte[] values, int base, int[] picks, int from, int to) {
    long target = extend(width, from, to, picks.length);
    if (width == Long.BYTES) {
      for (int i = from; i < to; i++) {
        int keep = ~picks[i] >> 31;
        long value = GrowableBytes.longAt(values, base + 8 * (picks[i] & keep));
        MemoryUtil.putLong(target + 8L * i, value & keep);
      }
    } else {
      for (int i = from; i < to; i++) {
        int keep = ~picks[i] >> 31;
        int value = GrowableBytes.intAt(values, base + 4 * (picks[i] & keep));
        MemoryUtil.putInt(target + 4L * i, value & keep);
      }
    }
  }

  /** The same where no pick is negative. */
  public void appendAllPicked(byte[] values, int base, int[] picks, int from, int to) {
    long target = extend(width, from, to, picks.length);
    if (width == Long.BYTES) {
      for (int i = from; i < to; i++) {
        MemoryUtil.putLong(target + 8L * i, GrowableBytes.longAt(values, base + 8 * picks[i]));
      }
    } else {
      for (int i = from; i < to; i++) {
        MemoryUtil.putInt(target + 4L * i, GrowableBytes.intAt(values, base + 4 * picks[i]));
      }
    }
  }

  /** As {@link #appendPicked}, from values of four bytes, into a column of eight. */
  public void appendWidened(byte[] values, int base, int[] picks, int from, int to) {
    long target = extend(Long.BYTES, from, to, picks.length);
    for (int i = from; i < to; i++) {
      int keep = ~picks[i] >> 31;
      int value = GrowableBytes.intAt(values, base + 4 * (picks[i] & keep));
      MemoryUtil.putLong(target + 8L * i, value & keep);
    }
  }

  /** Appends a base plus each of some numbers. */
  public void appendSums(long base, int[] numbers, int from, int to) {
    long target = extend(Long.BYTES, from, to, numbers.length);
    for (int i = from; i < to; i++) {
      MemoryUtil.putLong(target + 8L * i, base + numbers[i]);
    }
  }

  /** Appends a value at either width, many times. */
  public void appendRepeated(long value, int count) {
    long target = extend(width, 0, count, count);
    if (width == Long.BYTES) {
      for (int i = 0; i < count; i++) {
        MemoryUtil.putLong(target + 8L * i, value);
      }
    } else {
      for (int i = 0; i < count; i++) {
        MemoryUtil.putInt(target + 4L * i, (int) value);
      }
    }
  }

  /** Turns the value at this row into a null. */
  public void markNull(int row) {
    if (!isNull(Objects.checkIndex(row, size))) {
      setNull(row);
    }
  }

  /** Turns the values of at least this magnitude into nulls. */
  public void markNullFrom(long limit) {
    for (int row = 0; row < size; row++) {
      long value = valueAt(row);
      if (value >= limit || value <= -limit) {
        markNull(row);
      }
    }
  }

  /** Turns the last {@code to - from} values into nulls, where their flags say so. */
  public void markNulls(boolean[] nulls, int from, int to) {
    for (int i = from; i < to; i++) {
      if (nulls[i]) {
        markNull(size - to + i);
      }
    }
  }

  /** Copies the values of a range. What stands for a null is undefined. */
  public void copyTo(int from, int to, int[] target, int at) {
    checkWidth(Integer.BYTES);
    checkRange(from, to);
    Objects.checkFromIndexSize(at, to - from, target.length);
    long start = data.address() + (long) Integer.BYTES * from;
    for (int i = 0; i < to - from; i++) {
      target[at + i] = MemoryUtil.getInt(start + 4L * i);
    }
  }

  /** Copies the values of a range that are not null, sign-extended, and returns their count. */
  public int copyValues(int from, int to, long[] target) {
    checkRange(from, to);
    if (hasNulls()) {
      int count = 0;
      for (int row = from; row < to; row++) {
        target[count] = valueAt(row);
        count += isNull(row) ? 0 : 1;
      }
      return count;
    }
    int count = to - from;
    long start = data.address() + (long) width * from;
    if (width == Long.BYTES) {
      for (int i = 0; i < count; i++) {
        target[i] = MemoryUtil.getLong(start + 8L * i);
      }
    } else {
      for (int i = 0; i < count; i++) {
        target[i] = MemoryUtil.getInt(start + 4L * i);
      }
    }
    return count;
  }

  @Override
  public long bytes(int from, int to) {
    return (long) width * (to - from);
  }

  @Override
  void appendPlaceholder() {
    appendValue(0);
  }

  @Override
  void appendValues(Column source, int from, int to) {
    long target = reserveRows(to - from);
    MemoryUtil.copyMemory(valuesOf(source) + (long) width * from, target, bytes(from, to));
  }

  @Override
  void gatherValues(Column source, int[] rows, int from, int to) {
    long target = reserveRows(to - from) - (long) width * from;
    long values = valuesOf(source);
    if (width == Long.BYTES) {
      for (int i = from; i < to; i++) {
        MemoryUtil.putLong(target + 8L * i, MemoryUtil.getLong(values + 8L * rows[i]));
      }
    } else {
      for (int i = from; i < to; i++) {
        MemoryUtil.putInt(target + 4L * i, MemoryUtil.getInt(values + 4L * rows[i]));
      }
    }
  }

  @Override
  List<OffHeapBuffer> buffers() {
    return List.of(data);
  }

  @Override
  void exportValues(List<ArrowBuf> buffers) {
    buffers.add(data.prefix(bytes(0, size)));
  }

  @Override
  void loadValues(BatchIpc.Body body, int rows) throws IOException {
    body.readInto(data, (long) width * rows);
  }

  @Override
  Field arrowField(String name) {
    return Field.nullable(name, new ArrowType.Int(width * Byte.SIZE, true));
  }

  private long valuesOf(Column column) {
    FixedColumn source = (FixedColumn) column;
    checkWidth(source.width);
    return source.data.address();
  }

  private void checkWidth(int valueWidth) {
    if (valueWidth != width) {
      throw new IllegalArgumentException(
          "Values of " + valueWidth + " bytes do not match a column of " + width);
    }
  }

  /** Adds rows for a range of an array, and returns the address that its index 0 would have. */
  private long extend(int valueWidth, int from, int to, int length) {
    checkWidth(valueWidth);
    Objects.checkFromToIndex(from, to, length);
    long start = reserveRows(to - from);
    size += to - from;
    return start - (long) width * from;
  }

  private long reserveRows(int rows) {
    return data.reserve((long) width * ((long) size + rows)) + (long) width * size;
  }
}
