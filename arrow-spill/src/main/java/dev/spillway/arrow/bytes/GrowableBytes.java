package dev.spillway.arrow.bytes;

import dev.spillway.arrow.ColumnarErrors;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growable byte array, with room past its end to read or write a whole word at any byte. */
public final class GrowableBytes extends OutputStream {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int SLACK = Long.BYTES;
  private static final int MAX_SIZE = Integer.MAX_VALUE - 1024;
  private static final int KEPT_CAPACITY = 4 << 20;

  private byte[] bytes = new byte[SLACK];
  private int size;

  public static int intAt(byte[] bytes, int at) {
    return (int) INT.get(bytes, at);
  }

  public static long longAt(byte[] bytes, int at) {
    return (long) LONG.get(bytes, at);
  }

  /** The first eight bytes of a value, little-endian and padded with zeros. */
  public static long firstWord(byte[] bytes, int at, int length) {
    long word = longAt(bytes, at);
    return length >= Long.BYTES ? word : word & ((1L << (length << 3)) - 1);
  }

  public static void setInt(byte[] bytes, int at, int value) {
    INT.set(bytes, at, value);
  }

  public static void setLong(byte[] bytes, int at, long value) {
    LONG.set(bytes, at, value);
  }

  /** Valid until the buffer grows. */
  public byte[] array() {
    return bytes;
  }

  public int size() {
    return size;
  }

  public int capacity() {
    return bytes.length;
  }

  /** Adds bytes that the caller fills in {@link #array}, and returns where they start. */
  public int extend(long length) {
    int start = size;
    long end = start + length;
    if (end + SLACK > bytes.length) {
      grow(end);
    }
    size = (int) end;
    return start;
  }

  public void truncate(int length) {
    size = length;
  }

  /** Empties the buffer, and lets go of an array that a huge value made. */
  public void clear() {
    size = 0;
    if (bytes.length > KEPT_CAPACITY) {
      release();
    }
  }

  /** Empties the buffer, and lets go of its array. */
  public void release() {
    size = 0;
    bytes = new byte[SLACK];
  }

  @Override
  public void write(int value) {
    int at = extend(1);
    bytes[at] = (byte) value;
  }

  @Override
  public void write(byte[] source, int from, int length) {
    int at = extend(length);
    System.arraycopy(source, from, bytes, at, length);
  }

  /** Writes the low {@code length} bytes of a value, little-endian. */
  public void writeLow(long value, int length) {
    int at = extend(length);
    setLong(bytes, at, value);
  }

  public void writeVarInt(int value) {
    int rest = value;
    for (; (rest & ~0x7F) != 0; rest >>>= 7) {
      write(rest | 0x80);
    }
    write(rest);
  }

  private void grow(long needed) {
    if (needed > MAX_SIZE) {
      throw ColumnarErrors.valuesTooLarge(needed);
    }
    long roomy = Math.max(needed + 64, bytes.length + (long) bytes.length / 2);
    bytes = Arrays.copyOf(bytes, (int) Math.min(roomy, MAX_SIZE) + SLACK);
  }
}
