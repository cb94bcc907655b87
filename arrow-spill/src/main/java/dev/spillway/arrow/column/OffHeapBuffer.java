package dev.spillway.arrow.column;

import dev.spillway.arrow.ColumnarErrors;
import java.nio.ByteBuffer;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.jspecify.annotations.Nullable;

/**
 * A growable Arrow buffer, accessed by address. Callers reserve once for a whole range, which
 * spares the per-value bounds and reference checks of {@link ArrowBuf}.
 */
final class OffHeapBuffer implements AutoCloseable {
  /** Always present past the capacity, so that a short value can be moved as whole words. */
  static final int SLACK = 16;

  private static final long MIN_ALLOCATION = 128;
  private static final long MAX_CAPACITY = Integer.MAX_VALUE - 1024;
  private static final long DOUBLING_LIMIT = 16 << 20;

  private final BufferAllocator allocator;
  private ArrowBuf buffer;
  private @Nullable ByteBuffer view;
  private long address;
  private long capacity = -1;

  OffHeapBuffer(BufferAllocator allocator) {
    this.allocator = allocator;
    this.buffer = allocator.getEmpty();
  }

  /** Valid after {@link #reserve}, until the next call of it. */
  long address() {
    return address;
  }

  long retainedBytes() {
    return buffer.capacity();
  }

  long reserve(long bytes) {
    if (bytes > capacity) {
      grow(bytes);
    }
    return address;
  }

  private void grow(long bytes) {
    if (bytes > MAX_CAPACITY) {
      throw ColumnarErrors.valuesTooLarge(bytes);
    }
    long needed = Math.max(MIN_ALLOCATION, bytes + SLACK);
    long size =
        needed <= DOUBLING_LIMIT ? Long.highestOneBit(needed - 1) << 1 : needed + needed / 8;
    ArrowBuf larger = allocator.buffer(Math.min(size, MAX_CAPACITY + SLACK));
    if (capacity > 0) {
      MemoryUtil.copyMemory(address, larger.memoryAddress(), capacity);
    }
    buffer.close();
    buffer = larger;
    view = null;
    address = larger.memoryAddress();
    capacity = larger.capacity() - SLACK;
  }

  /** The first bytes as Arrow's IPC writer takes them. */
  ArrowBuf prefix(long bytes) {
    if (bytes == 0) {
      return allocator.getEmpty();
    }
    reserve(bytes);
    return buffer.writerIndex(bytes);
  }

  /** Room for the first bytes, to be filled from a channel. */
  ByteBuffer window(long bytes) {
    reserve(bytes);
    // Arrow makes a view by reflection, which costs more than filling a short one.
    if (view == null) {
      view = buffer.nioBuffer(0, (int) capacity);
    }
    return view.clear().limit((int) bytes);
  }

  /** Frees the memory. The buffer stays usable, and allocates again when asked. */
  @Override
  public void close() {
    buffer.close();
    buffer = allocator.getEmpty();
    view = null;
    address = 0;
    capacity = -1;
  }
}
