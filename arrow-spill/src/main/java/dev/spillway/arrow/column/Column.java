package dev.spillway.arrow.column;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.Field;

/**
 * A growable column in Arrow's layout, holding values in their Parquet physical form.
 *
 * <p>A null struct has a null in each child, and a null list has no elements. So the leaf values of
 * a range of rows are one range, whatever the nesting.
 *
 * <p>A method that moves many values checks their range once. One that reads a single value only
 * asserts that its row exists.
 */
public abstract sealed class Column implements AutoCloseable
    permits FixedColumn, BytesColumn, ListColumn, StructColumn {
  // Seven whole bytes of a word, so that a shift to any row loses nothing.
  private static final int WORD_ROWS = 56;

  private final OffHeapBuffer validity;
  // The bitmap ends after the last null, so that appending a value never touches it.
  private int validityBytes;
  private int nullCount;
  int size;

  Column(BufferAllocator allocator) {
    this.validity = new OffHeapBuffer(allocator);
  }

  public final int size() {
    return size;
  }

  public final boolean hasNulls() {
    return nullCount > 0;
  }

  public final int nullCount() {
    return nullCount;
  }

  public final boolean isNull(int row) {
    assert holds(row) : row;
    int index = row >>> 3;
    return index < validityBytes
        && (MemoryUtil.getByte(validity.address() + index) & (1 << (row & 7))) == 0;
  }

  /** The first null of a range, or the range's end. */
  public final int nextNull(int from, int to) {
    checkRange(from, to);
    int end = (int) Math.min(to, 8L * validityBytes);
    for (int row = from; row < end; row += WORD_ROWS) {
      long nulls = ~MemoryUtil.getLong(validity.address() + (row >>> 3)) >>> (row & 7);
      if (nulls << 8 != 0) {
        int found = row + Long.numberOfTrailingZeros(nulls);
        return found < end ? found : to;
      }
    }
    return to;
  }

  public final void appendNull() {
    setNull(size);
    appendPlaceholder();
  }

  /**
   * Makes the last {@code to - from} rows null where their number is negative. None is null yet,
   * and the caller keeps the children in step.
   */
  public final void markNegativeAsNull(int[] numbers, int from, int to) {
    Objects.checkFromToIndex(from, to, numbers.length);
    checkRange(size - (to - from), size);
    for (int start = from; start < to; start += WORD_ROWS) {
      long nulls = 0;
      for (int i = Math.min(to, start + WORD_ROWS) - 1; i >= start; i--) {
        nulls = nulls << 1 | numbers[i] >>> 31;
      }
      setNulls(size - to + start, nulls);
    }
  }

  /** Appends the rows {@code from} to {@code to} of a column of the same type. */
  public final void append(Column source, int from, int to) {
    source.checkRange(from, to);
    if (from == to) {
      return;
    }
    int end = source.hasNulls() ? (int) Math.min(to, 8L * source.validityBytes) : from;
    for (int row = from; row < end; row += WORD_ROWS) {
      long nulls = ~MemoryUtil.getLong(source.validity.address() + (row >>> 3)) >>> (row & 7);
      setNulls(size + row - from, nulls & ((1L << Math.min(WORD_ROWS, end - row)) - 1));
    }
    appendValues(source, from, to);
    size += to - from;
  }

  /** Appends one row of a column of the same type, many times. */
  public final void appendRepeated(Column source, int row, int count) {
    int[] rows = new int[count];
    Arrays.fill(rows, Objects.checkIndex(row, source.size));
    gatherChecked(source, rows, 0, count);
  }

  /** Appends the rows of a column of the same type that a stretch of {@code rows} names. */
  public final void gather(Column source, int[] rows, int from, int to) {
    checkRows(rows, from, to, source.size);
    gatherChecked(source, rows, from, to);
  }

  /** The memory that the column holds, used or not, children included. */
  public long retainedBytes() {
    long bytes = validity.retainedBytes();
    for (OffHeapBuffer buffer : buffers()) {
      bytes += buffer.retainedBytes();
    }
    for (Column child : children()) {
      bytes += child.retainedBytes();
    }
    return bytes;
  }

  /** The bytes that a range of rows takes, children included. */
  public abstract long bytes(int from, int to);

  public List<Column> children() {
    return List.of();
  }

  /** Drops the rows from this one on, and whatever was appended to the children for later ones. */
  public void truncate(int rows) {
    for (int row = nextNull(rows, size); row < size; row = nextNull(row + 1, size)) {
      long at = validity.address() + (row >>> 3);
      MemoryUtil.putByte(at, (byte) (MemoryUtil.getByte(at) | 1 << (row & 7)));
      nullCount--;
    }
    size = rows;
  }

  /** Empties the column and keeps its memory. */
  public void clear() {
    size = 0;
    nullCount = 0;
    validityBytes = 0;
    for (Column child : children()) {
      child.clear();
    }
  }

  /** Empties the column and frees its memory. It stays usable. */
  @Override
  public void close() {
    clear();
    validity.close();
    buffers().forEach(OffHeapBuffer::close);
    children().forEach(Column::close);
  }

  static void checkRows(int[] rows, int from, int to, int size) {
    Objects.checkFromToIndex(from, to, rows.length);
    int signs = 0;
    for (int i = from; i < to; i++) {
      signs |= rows[i] | (size - 1 - rows[i]);
    }
    if (signs < 0) {
      throw new IndexOutOfBoundsException("A gathered row lies outside the " + size + " there are");
    }
  }

  final boolean holds(int row) {
    return row >= 0 && row < size;
  }

  final void checkRange(int from, int to) {
    Objects.checkFromToIndex(from, to, size);
  }

  /** The row is not null yet. */
  final void setNull(int row) {
    setNulls(row, 1);
  }

  final void gatherChecked(Column source, int[] rows, int from, int to) {
    if (from == to) {
      return;
    }
    for (int start = from; source.hasNulls() && start < to; start += WORD_ROWS) {
      setNulls(size + start - from, source.nullsOf(rows, start, Math.min(to, start + WORD_ROWS)));
    }
    gatherValues(source, rows, from, to);
    size += to - from;
  }

  abstract void appendPlaceholder();

  abstract void appendValues(Column source, int from, int to);

  abstract void gatherValues(Column source, int[] rows, int from, int to);

  /** The buffers after the validity bitmap, in Arrow's order. */
  abstract List<OffHeapBuffer> buffers();

  abstract void exportValues(List<ArrowBuf> buffers);

  abstract void loadValues(BatchIpc.Body body, int rows) throws IOException;

  abstract Field arrowField(String name);

  final void export(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
    nodes.add(new ArrowFieldNode(size, nullCount));
    int bitmapBytes = hasNulls() ? (size + 7) >>> 3 : 0;
    if (bitmapBytes > validityBytes) {
      extendValidity(bitmapBytes);
    }
    buffers.add(validity.prefix(bitmapBytes));
    exportValues(buffers);
    for (Column child : children()) {
      child.export(nodes, buffers);
    }
  }

  /** Checks what it reads, since every later access trusts the sizes and offsets. */
  final void load(BatchIpc.Body body) throws IOException {
    size = 0;
    body.nextNode();
    int rows = body.rows();
    nullCount = body.nulls();
    validityBytes = body.readInto(validity, 0);
    loadValues(body, rows);
    size = rows;
  }

  /**
   * A bit for each of a word's worth of rows. Nulls are scattered, so a branch would be a guess.
   */
  private long nullsOf(int[] rows, int from, int to) {
    long bitmap = validity.address();
    long nulls = 0;
    for (int i = to - 1; i >= from; i--) {
      int index = rows[i] >>> 3;
      int isMapped = (index - validityBytes) >>> 31;
      nulls =
          nulls << 1
              | (~MemoryUtil.getByte(bitmap + (index & -isMapped)) >>> (rows[i] & 7) & isMapped);
    }
    return nulls;
  }

  /** For a word's worth of rows from this one on, none of which is null yet. */
  private void setNulls(int row, long nulls) {
    if (nulls == 0) {
      return;
    }
    int index = row >>> 3;
    if (index + Long.BYTES > validityBytes) {
      extendValidity(index + 64);
    }
    long at = validity.address() + index;
    MemoryUtil.putLong(at, MemoryUtil.getLong(at) & ~(nulls << (row & 7)));
    nullCount += Long.bitCount(nulls);
  }

  private void extendValidity(int bytes) {
    MemoryUtil.setMemory(validity.reserve(bytes) + validityBytes, bytes - validityBytes, (byte) -1);
    validityBytes = bytes;
  }
}
