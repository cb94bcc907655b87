package dev.spillway.arrow.column;

import java.io.IOException;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;

/** Arrow's offset buffer: where each row of a bytes or list column starts and ends. */
final class Offsets {
  private final OffHeapBuffer buffer;

  Offsets(BufferAllocator allocator) {
    this.buffer = new OffHeapBuffer(allocator);
  }

  OffHeapBuffer buffer() {
    return buffer;
  }

  /** Where this row starts, which is where the one before it ends. */
  int at(int row) {
    return row == 0 ? 0 : MemoryUtil.getInt(buffer.address() + 4L * row);
  }

  /**
   * Makes room for more rows after {@code size}, and returns the address of the first one's end.
   */
  long reserve(int size, int rows) {
    long start = buffer.reserve(4L * size + 4L * rows + 4);
    MemoryUtil.putInt(start, 0);
    return start + 4L * size + 4;
  }

  void append(int size, int end) {
    MemoryUtil.putInt(reserve(size, 1), end);
  }

  void append(int size, Offsets source, int from, int to) {
    int shift = at(size) - source.at(from);
    long target = reserve(size, to - from);
    long ends = source.buffer.address() + 4L * from + 4;
    for (int i = 0; i < to - from; i++) {
      MemoryUtil.putInt(target + 4L * i, MemoryUtil.getInt(ends + 4L * i) + shift);
    }
  }

  /** Appends the lengths of the named rows, and returns the new end, which may overflow an int. */
  long gather(int size, Offsets source, int[] rows, int from, int to) {
    long end = at(size);
    long target = reserve(size, to - from) - 4L * from;
    long starts = source.buffer.address();
    for (int i = from; i < to; i++) {
      long bounds = starts + 4L * rows[i];
      end += MemoryUtil.getInt(bounds + 4) - MemoryUtil.getInt(bounds);
      MemoryUtil.putInt(target + 4L * i, (int) end);
    }
    return end;
  }

  /** Reads the offsets of this many rows, and returns the last. */
  int load(BatchIpc.Body body, int rows) throws IOException {
    body.readInto(buffer, 4L * rows + 4);
    long starts = buffer.address();
    int signs = 0;
    for (int row = 0; row < rows; row++) {
      int end = MemoryUtil.getInt(starts + 4L * row + 4);
      signs |= end | (end - MemoryUtil.getInt(starts + 4L * row));
    }
    body.require(signs >= 0 && MemoryUtil.getInt(starts) == 0, "its offsets are out of order");
    return at(rows);
  }

  ArrowBuf export(int size) {
    reserve(size, 0);
    return buffer.prefix(4L * size + 4);
  }
}
