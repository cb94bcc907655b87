package dev.spillway.arrow.parquet.format;

import dev.spillway.arrow.bytes.GrowableBytes;

/** A place in a stretch of a page. The array has room for a whole word past the stretch's end. */
public final class ByteCursor {
  private final byte[] bytes;
  private final int end;
  private int at;

  public ByteCursor(byte[] bytes, int from, int to) {
    this.bytes = bytes;
    this.at = from;
    this.end = to;
  }

  public byte[] array() {
    return bytes;
  }

  public int position() {
    return at;
  }

  public int left() {
    return end - at;
  }

  /** Passes over some bytes, and returns where they start. */
  public int take(long length) {
    Damage.unless(length >= 0 && length <= end - at, "a page ends before its values do");
    int start = at;
    at += (int) length;
    return start;
  }

  /** The next bytes, as a stretch of their own. */
  public ByteCursor split(long length) {
    int start = take(length);
    return new ByteCursor(bytes, start, at);
  }

  public ByteCursor copy() {
    return new ByteCursor(bytes, at, end);
  }

  public int unsignedByte() {
    return bytes[take(1)] & 0xFF;
  }

  public int littleEndianInt() {
    return GrowableBytes.intAt(bytes, take(Integer.BYTES));
  }

  long varLong() {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      Damage.unless(shift < Long.SIZE, "a number has no end");
      int next = unsignedByte();
      value |= (long) (next & 0x7F) << shift;
      if (next < 0x80) {
        return value;
      }
    }
  }

  long zigZagLong() {
    long value = varLong();
    return (value >>> 1) ^ -(value & 1);
  }
}
