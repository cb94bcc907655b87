package dev.spillway.arrow.bytes;

import dev.spillway.arrow.ColumnarErrors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;

/**
 * Packs a stream of columns to about half its size, at a fraction of a codec's cost, and into a
 * form that a codec then compresses better.
 *
 * <p>Neighbouring numbers and offsets mostly agree in their high bytes. So the stream is cut into
 * segments of 64 words, and a plane is one byte position of all those words. A segment is stored as
 * a mask of the planes that vary, its first word, and those planes. If all vary, as in text, the
 * segment follows the mask as it is. Segments travel in frames, behind the frame's two lengths.
 */
public final class BytePlanes {
  private static final int WORDS = 64;
  private static final int SEGMENT = WORDS * Long.BYTES;
  private static final int ALL_PLANES = 0xFF;
  // Small enough for both forms of a frame to stay in the first-level cache.
  private static final int FRAME = 16 * SEGMENT;
  private static final int HEADER = 2 * Short.BYTES;
  private static final int MAX_PACKED = HEADER + FRAME + FRAME / SEGMENT;

  private BytePlanes() {}

  /** Closing the channel writes the last frame, and leaves the target open. */
  public static WritableByteChannel packing(WritableByteChannel target) {
    return new Packer(target);
  }

  /** Closing the channel closes the source. */
  public static ReadableByteChannel unpacking(ReadableByteChannel source) {
    return new Unpacker(source);
  }

  /** Packs the segment at {@code from}, and returns where its packed form ends. */
  private static int pack(byte[] raw, int from, byte[] packed, int at) {
    long first = GrowableBytes.longAt(raw, from);
    long varying = 0;
    for (int word = 0; word < WORDS; word++) {
      varying |= GrowableBytes.longAt(raw, from + word * Long.BYTES) ^ first;
    }
    int mask = 0;
    for (int plane = 0; plane < Long.BYTES; plane++) {
      mask |= (byte) (varying >>> (plane * Byte.SIZE)) == 0 ? 0 : 1 << plane;
    }
    packed[at] = (byte) mask;
    if (mask == ALL_PLANES) {
      System.arraycopy(raw, from, packed, at + 1, SEGMENT);
      return at + 1 + SEGMENT;
    }
    GrowableBytes.setLong(packed, at + 1, first);
    int end = at + 1 + Long.BYTES;
    for (; mask != 0; mask &= mask - 1, end += WORDS) {
      int plane = from + Integer.numberOfTrailingZeros(mask);
      for (int word = 0; word < WORDS; word++) {
        packed[end + word] = raw[plane + word * Long.BYTES];
      }
    }
    return end;
  }

  /** Unpacks the segment at {@code from}, and returns where its packed form ends. */
  private static int unpack(byte[] packed, int from, byte[] raw, int at) {
    int mask = packed[from] & ALL_PLANES;
    if (mask == ALL_PLANES) {
      System.arraycopy(packed, from + 1, raw, at, SEGMENT);
      return from + 1 + SEGMENT;
    }
    long first = GrowableBytes.longAt(packed, from + 1);
    for (int word = 0; word < WORDS; word++) {
      GrowableBytes.setLong(raw, at + word * Long.BYTES, first);
    }
    int end = from + 1 + Long.BYTES;
    for (; mask != 0; mask &= mask - 1, end += WORDS) {
      int plane = at + Integer.numberOfTrailingZeros(mask);
      for (int word = 0; word < WORDS; word++) {
        raw[plane + word * Long.BYTES] = packed[end + word];
      }
    }
    return end;
  }

  private static final class Packer implements WritableByteChannel {
    private final WritableByteChannel target;
    private final byte[] raw = new byte[FRAME];
    private final ByteBuffer packed = ByteBuffer.allocate(MAX_PACKED);
    private int length;

    Packer(WritableByteChannel target) {
      this.target = target;
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
      int total = source.remaining();
      while (source.hasRemaining()) {
        int taken = Math.min(source.remaining(), FRAME - length);
        source.get(raw, length, taken);
        length += taken;
        if (length == FRAME) {
          writeFrame();
        }
      }
      return total;
    }

    @Override
    public boolean isOpen() {
      return target.isOpen();
    }

    @Override
    public void close() throws IOException {
      if (length > 0) {
        writeFrame();
      }
    }

    /** The last segment of a stream may be filled up with whatever the frame held before. */
    private void writeFrame() throws IOException {
      int end = HEADER;
      for (int from = 0; from < length; from += SEGMENT) {
        end = pack(raw, from, packed.array(), end);
      }
      packed.clear().putShort((short) length).putShort((short) (end - HEADER)).rewind().limit(end);
      while (packed.hasRemaining()) {
        target.write(packed);
      }
      length = 0;
    }
  }

  private static final class Unpacker implements ReadableByteChannel {
    private final ReadableByteChannel source;
    private final byte[] raw = new byte[FRAME];
    private final ByteBuffer packed = ByteBuffer.allocate(MAX_PACKED);
    private int position;
    private int length;

    Unpacker(ReadableByteChannel source) {
      this.source = source;
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
      if (position == length && !readFrame()) {
        return -1;
      }
      int taken = Math.min(target.remaining(), length - position);
      target.put(raw, position, taken);
      position += taken;
      return taken;
    }

    @Override
    public boolean isOpen() {
      return source.isOpen();
    }

    @Override
    public void close() throws IOException {
      source.close();
    }

    private boolean readFrame() throws IOException {
      int headerBytes = fill(HEADER);
      if (headerBytes == 0) {
        return false;
      }
      int rawLength = packed.getChar(0);
      int packedLength = packed.getChar(Short.BYTES);
      require(headerBytes == HEADER && rawLength > 0 && rawLength <= FRAME);
      require(packedLength <= MAX_PACKED && fill(packedLength) == packedLength);
      int end = 0;
      for (int at = 0; at < rawLength; at += SEGMENT) {
        end = unpack(packed.array(), end, raw, at);
      }
      require(end == packedLength);
      position = 0;
      length = rawLength;
      return true;
    }

    /** Returns how many of the bytes there were. */
    private int fill(int bytes) throws IOException {
      packed.clear().limit(bytes);
      for (int read = 0; packed.hasRemaining() && read >= 0; ) {
        read = source.read(packed);
      }
      return packed.position();
    }

    private static void require(boolean sound) {
      if (!sound) {
        throw ColumnarErrors.damagedBatch("a frame does not have its stated length");
      }
    }
  }
}
