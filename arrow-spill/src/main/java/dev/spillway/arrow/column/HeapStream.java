package dev.spillway.arrow.column;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * A stream's bytes on the heap. The first page is sized to take most of them, and the collector
 * never moves one so large.
 */
public final class HeapStream implements WritableByteChannel {
  private static final int MAX_PAGE = 16 << 20;
  private static final int LATER_PAGE = 32 << 10;

  private final List<ByteBuffer> pages = new ArrayList<>();
  private ByteBuffer page;
  private final long expected;
  private long capacity;

  public HeapStream(long expectedBytes) {
    this.expected = expectedBytes;
    this.page = ByteBuffer.allocate(0);
  }

  public long retainedBytes() {
    return capacity;
  }

  @Override
  public int write(ByteBuffer source) {
    int total = source.remaining();
    while (source.hasRemaining()) {
      if (!page.hasRemaining()) {
        page =
            ByteBuffer.allocate(
                (int) Math.max(LATER_PAGE, Math.min(MAX_PAGE, expected - capacity)));
        pages.add(page);
        capacity += page.capacity();
      }
      move(source, page);
    }
    return total;
  }

  public void writeTo(WritableByteChannel out) throws IOException {
    for (ByteBuffer written : pages) {
      out.write(written.duplicate().flip());
    }
  }

  public ReadableByteChannel reader() {
    return reader(pages.stream().map(written -> written.duplicate().flip()).toList());
  }

  byte[] toByteArray() {
    ByteBuffer all = ByteBuffer.allocate(pages.stream().mapToInt(ByteBuffer::position).sum());
    pages.forEach(written -> all.put(written.duplicate().flip()));
    return all.array();
  }

  static ReadableByteChannel reader(List<ByteBuffer> content) {
    Deque<ByteBuffer> unread = new ArrayDeque<>(content);
    return new ReadableByteChannel() {
      @Override
      public int read(ByteBuffer target) {
        if (!unread.isEmpty() && !unread.getFirst().hasRemaining()) {
          unread.removeFirst();
        }
        return unread.isEmpty() ? -1 : move(unread.getFirst(), target);
      }

      @Override
      public boolean isOpen() {
        return true;
      }

      @Override
      public void close() {
        unread.clear();
      }
    };
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}

  private static int move(ByteBuffer source, ByteBuffer target) {
    int length = Math.min(source.remaining(), target.remaining());
    target.put(target.position(), source, source.position(), length);
    source.position(source.position() + length);
    target.position(target.position() + length);
    return length;
  }
}
