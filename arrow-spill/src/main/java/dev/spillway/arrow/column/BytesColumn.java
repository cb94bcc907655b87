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
import org.jspecify.annotations.Nullable;

/** Byte strings: text, binary, and the fixed-length forms of wide decimals and INT96 timestamps. */
public final class BytesColumn extends Column {
  // Up to this length, a loop over words beats the call into memcpy.
  private static final int SHORT_VALUE = 64;

  private final Offsets offsets;
  private final OffHeapBuffer data;

  BytesColumn(BufferAllocator allocator) {
    super(allocator);
    this.offsets = new Offsets(allocator);
    this.data = new OffHeapBuffer(allocator);
  }

  /** Where this row's bytes start among the column's. */
  public int offset(int row) {
    assert row == size || holds(row) : row;
    return offsets.at(row);
  }

  public int length(int row) {
    assert holds(row) : row;
    return offsets.at(row + 1) - offsets.at(row);
  }

  /**
   * The address of this row's bytes, until the column next changes. A whole word may be read at any
   * of them.
   */
  public long address(int row) {
    return data.address() + offsets.at(row);
  }

  public byte[] bytesAt(int row) {
    byte[] value = new byte[length(Objects.checkIndex(row, size))];
    copyTo(row, row + 1, value, 0);
    return value;
  }

  /** Copies the bytes of a range of rows, end to end. */
  public void copyTo(int from, int to, byte[] target, int at) {
    checkRange(from, to);
    int length = offsets.at(to) - offsets.at(from);
    Objects.checkFromIndexSize(at, length, target.length);
    if (length > 0) {
      MemoryUtil.copyFromMemory(address(from), target, at, length);
    }
  }

  /** Copies one value to the end of a heap buffer. */
  public void copyTo(int row, GrowableBytes target) {
    int length = length(Objects.checkIndex(row, size));
    int at = target.extend(length);
    copyWords(address(row), length, target.array(), at);
  }

  /**
   * Copies the values of a range that are not null to the end of a heap buffer, and returns their
   * count.
   *
   * @param withLengths whether each value follows its length, in four bytes
   */
  public int copyValues(int from, int to, boolean withLengths, GrowableBytes target) {
    int at = target.extend(bytes(from, to));
    byte[] bytes = target.array();
    int lengthBytes = withLengths ? Integer.BYTES : 0;
    int count = 0;
    int start = offsets.at(from);
    for (int row = from; row < to; row++) {
      int length = offsets.at(row + 1) - start;
      if (length > 0 || !isNull(row)) {
        GrowableBytes.setInt(bytes, at, length);
        copyWords(data.address() + start, length, bytes, at + lengthBytes);
        at += lengthBytes + length;
        start += length;
        count++;
      }
    }
    target.truncate(at);
    return count;
  }

  /** Appends a value whose bytes the caller writes at the returned address. */
  long appendValue(int length) {
    int start = offsets.at(size);
    long target = data.reserve((long) start + length) + start;
    offsets.append(size++, start + length);
    return target;
  }

  public void appendBytes(byte[] value, int from, int length) {
    Objects.checkFromIndexSize(from, length, value.length);
    copyIn(value, from, length, appendValue(length));
  }

  /**
   * Appends the entries {@code from} to {@code to}, each of which has a start and a length in the
   * values, unless it is flagged as null.
   */
  public void append(
      byte[] values, int[] starts, int[] lengths, boolean @Nullable [] nulls, int from, int to) {
    Objects.checkFromToIndex(from, to, lengths.length);
    long total = 0;
    int first = 0;
    boolean endToEnd = true;
    for (int i = from; i < to; i++) {
      if (nulls == null || !nulls[i]) {
        Objects.checkFromIndexSize(starts[i], lengths[i], values.length);
        first = total == 0 ? starts[i] : first;
        endToEnd &= starts[i] == first + total;
        total += lengths[i];
      }
    }
    int end = offsets.at(size);
    long target = data.reserve(end + total);
    if (endToEnd && total > 0) {
      MemoryUtil.copyToMemory(values, first, target + end, total);
    }
    long ends = offsets.reserve(size, to - from) - 4L * from;
    for (int i = from; i < to; i++) {
      if (nulls != null && nulls[i]) {
        setNull(size + i - from);
      } else {
        if (!endToEnd) {
          copyIn(values, starts[i], lengths[i], target + end);
        }
        end += lengths[i];
      }
      MemoryUtil.putInt(ends + 4L * i, end);
    }
    size += to - from;
  }

  /**
   * Appends those of some values, each with a start and a length, that the picks name. A negative
   * pick gives an empty value.
   */
  public void appendPicked(
      byte[] values, int[] starts, int[] lengths, int[] picks, int from, int to) {
    Objects.checkFromToIndex(from, to, picks.length);
    int first = offsets.at(size);
    long ends = offsets.reserve(size, to - from) - 4L * from;
    long end = first;
    int signs = 0;
    for (int i = from; i < to; i++) {
      int keep = ~picks[i] >> 31;
      int length = lengths[picks[i] & keep] & keep;
      signs |= length;
      end += length;
      MemoryUtil.putInt(ends + 4L * i, (int) end);
    }
    Objects.checkIndex(signs >>> 31, 1);
    long target = data.reserve(end) + first;
    int lastTwoWords = values.length - OffHeapBuffer.SLACK;
    for (int i = from; i < to; i++) {
      int keep = ~picks[i] >> 31;
      int start = starts[picks[i] & keep] & keep;
      int length = lengths[picks[i] & keep] & keep;
      if (length <= OffHeapBuffer.SLACK && start <= lastTwoWords) {
        MemoryUtil.putLong(target, GrowableBytes.longAt(values, start));
        MemoryUtil.putLong(target + 8, GrowableBytes.longAt(values, start + 8));
      } else {
        Objects.checkFromIndexSize(start, length, values.length);
        copyIn(values, start, length, target);
      }
      target += length;
    }
    size += to - from;
  }

  /**
   * The same from values that take two words each: at most 15 bytes, and their count in the last.
   * One pass with no branch, for a dictionary of short strings. The first two words are a null's.
   */
  public void appendShortPicked(long[] words, int[] picks, int from, int to) {
    Objects.checkFromToIndex(from, to, picks.length);
    int end = offsets.at(size);
    long ends = offsets.reserve(size, to - from) - 4L * from;
    long target = data.reserve(end + 15L * (to - from));
    for (int i = from; i < to; i++) {
      int at = 2 * picks[i] + 2;
      long second = words[at + 1];
      MemoryUtil.putLong(target + end, words[at]);
      MemoryUtil.putLong(target + end + 8, second);
      end += (int) (second >>> 56) & 15;
      MemoryUtil.putInt(ends + 4L * i, end);
    }
    size += to - from;
  }

  /** Eight bytes of a value from this offset, big-endian and padded with zeros. */
  public long word(int row, int offset) {
    assert offset >= 0 : offset;
    int left = length(row) - offset;
    return left <= 0 ? 0 : word(address(row) + offset, left);
  }

  /** Orders two values by their first {@code limit} bytes, unsigned. */
  public int compare(int row, BytesColumn other, int otherRow, int limit) {
    int length = Math.min(limit, length(row));
    int otherLength = Math.min(limit, other.length(otherRow));
    long left = address(row);
    long right = other.address(otherRow);
    int common = Math.min(length, otherLength);
    for (int at = 0; at < common; at += Long.BYTES) {
      long leftWord = word(left + at, common - at);
      long rightWord = word(right + at, common - at);
      if (leftWord != rightWord) {
        return Long.compareUnsigned(leftWord, rightWord);
      }
    }
    return Integer.compare(length, otherLength);
  }

  /** Whether two values agree in their first {@code length} bytes. One that is shorter does not. */
  public boolean startsAlike(int row, BytesColumn other, int otherRow, int length) {
    if (Math.min(length(row), other.length(otherRow)) < length) {
      return false;
    }
    long left = address(row);
    long right = other.address(otherRow);
    int at = 0;
    for (; at < length - Long.BYTES; at += Long.BYTES) {
      if (MemoryUtil.getLong(left + at) != MemoryUtil.getLong(right + at)) {
        return false;
      }
    }
    return length == 0
        || (MemoryUtil.getLong(left + at) ^ MemoryUtil.getLong(right + at))
                << (Byte.SIZE * (at - length))
            == 0;
  }

  @Override
  public long bytes(int from, int to) {
    checkRange(from, to);
    return 4L * (to - from) + offsets.at(to) - offsets.at(from);
  }

  @Override
  void appendPlaceholder() {
    appendValue(0);
  }

  @Override
  void appendValues(Column column, int from, int to) {
    BytesColumn source = (BytesColumn) column;
    long start = offsets.at(size);
    int length = source.offset(to) - source.offset(from);
    long target = data.reserve(start + length) + start;
    MemoryUtil.copyMemory(source.address(from), target, length);
    offsets.append(size, source.offsets, from, to);
  }

  @Override
  void gatherValues(Column column, int[] rows, int from, int to) {
    BytesColumn source = (BytesColumn) column;
    int start = offsets.at(size);
    long target = data.reserve(offsets.gather(size, source.offsets, rows, from, to)) + start;
    long starts = source.offsets.buffer().address();
    long values = source.data.address();
    for (int i = from; i < to; i++) {
      long bounds = starts + 4L * rows[i];
      int offset = MemoryUtil.getInt(bounds);
      int length = MemoryUtil.getInt(bounds + 4) - offset;
      copy(values + offset, target, length);
      target += length;
    }
  }

  @Override
  List<OffHeapBuffer> buffers() {
    return List.of(offsets.buffer(), data);
  }

  @Override
  void exportValues(List<ArrowBuf> buffers) {
    buffers.add(offsets.export(size));
    buffers.add(data.prefix(offsets.at(size)));
  }

  @Override
  void loadValues(BatchIpc.Body body, int rows) throws IOException {
    body.readInto(data, offsets.load(body, rows));
  }

  @Override
  Field arrowField(String name) {
    return Field.nullable(name, ArrowType.Binary.INSTANCE);
  }

  private static long word(long address, int length) {
    long word = Long.reverseBytes(MemoryUtil.getLong(address));
    return length >= Long.BYTES ? word : word & ~(-1L >>> (length << 3));
  }

  private static void copyIn(byte[] source, int from, int length, long target) {
    if (length > SHORT_VALUE || length + Long.BYTES > source.length - from) {
      MemoryUtil.copyToMemory(source, from, target, length);
      return;
    }
    for (int at = 0; at < length; at += Long.BYTES) {
      MemoryUtil.putLong(target + at, GrowableBytes.longAt(source, from + at));
    }
  }

  /** The target is the array of a {@link GrowableBytes}, with its room past the end. */
  private static void copyWords(long source, int length, byte[] target, int at) {
    if (length > SHORT_VALUE) {
      MemoryUtil.copyFromMemory(source, target, at, length);
      return;
    }
    for (int done = 0; done < length; done += Long.BYTES) {
      GrowableBytes.setLong(target, at + done, MemoryUtil.getLong(source + done));
    }
  }

  /** May overrun both ends by the buffers' slack. */
  private static void copy(long source, long target, int length) {
    if (length > SHORT_VALUE) {
      MemoryUtil.copyMemory(source, target, length);
      return;
    }
    int at = 0;
    do {
      long first = MemoryUtil.getLong(source + at);
      long second = MemoryUtil.getLong(source + at + 8);
      MemoryUtil.putLong(target + at, first);
      MemoryUtil.putLong(target + at + 8, second);
      at += OffHeapBuffer.SLACK;
    } while (at < length);
  }
}
