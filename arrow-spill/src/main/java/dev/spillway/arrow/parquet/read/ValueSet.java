package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.util.Arrays;

/**
 * The values of one column that pass a filter, nulls aside. Most are ranges, given by the rising
 * points at which the verdict flips: each is the first value of its new verdict.
 */
sealed interface ValueSet {
  /** What statistics tell of the values between two bounds. */
  enum Share {
    NONE,
    SOME,
    ALL
  }

  /** Sets {@code verdicts[i + 1]} to 1 if value i passes, and else to 0, for a range of them. */
  void test(PlainValues values, int from, int to, byte[] verdicts);

  /** The bounds are PLAIN, without a length. */
  Share between(byte[] min, byte[] max);

  private static Share share(int flipsToMin, int flipsToMax, int first) {
    if (flipsToMin != flipsToMax) {
      return Share.SOME;
    }
    return ((flipsToMin + first) & 1) == 1 ? Share.ALL : Share.NONE;
  }

  /** Every value, or none. */
  record Constant(boolean passes) implements ValueSet {
    @Override
    public void test(PlainValues values, int from, int to, byte[] verdicts) {
      Arrays.fill(verdicts, from + 1, to + 1, (byte) (passes ? 1 : 0));
    }

    @Override
    public Share between(byte[] min, byte[] max) {
      return passes ? Share.ALL : Share.NONE;
    }
  }

  /** Ranges of numbers. */
  final class Numbers implements ValueSet {
    private final int first;
    private final long[] flips;
    private final boolean areFloating;

    /** Floating-point values are given by {@link #orderOf}. */
    Numbers(boolean firstPasses, long[] flips, boolean areFloating) {
      this.first = firstPasses ? 1 : 0;
      this.flips = flips;
      this.areFloating = areFloating;
    }

    /** A number in SQL's order of the values: both zeros are equal, and NaN is the largest. */
    static long orderOf(double value) {
      long bits = Double.doubleToLongBits(value + 0.0);
      return bits ^ ((bits >> 63) >>> 1);
    }

    @Override
    public void test(PlainValues values, int from, int to, byte[] verdicts) {
      if (flips.length <= 2 && !areFloating) {
        long low = flips[0];
        // One unsigned comparison tests both ends.
        long last = (flips.length == 1 ? Long.MAX_VALUE : flips[1] - 1) - low + Long.MIN_VALUE;
        for (int i = from; i < to; i++) {
          verdicts[i + 1] =
              (byte) (first ^ (values.number(i) - low + Long.MIN_VALUE <= last ? 1 : 0));
        }
        return;
      }
      for (int i = from; i < to; i++) {
        verdicts[i + 1] = (byte) ((first + flipsTo(key(values.number(i), values.width))) & 1);
      }
    }

    @Override
    public Share between(byte[] min, byte[] max) {
      long low = key(number(min), min.length);
      long high = key(number(max), max.length);
      if (!areFloating) {
        return share(flipsTo(low), flipsTo(high), first);
      }
      // Most writers leave NaN out of the bounds, and some let it spoil them.
      long nan = orderOf(Double.NaN);
      Share share = share(flipsTo(low), flipsTo(high), first);
      boolean nanAgrees = share == share(flipsTo(nan), flipsTo(nan), first);
      return low != nan && high != nan && nanAgrees ? share : Share.SOME;
    }

    private static long number(byte[] plain) {
      byte[] word = Arrays.copyOf(plain, Long.BYTES);
      return plain.length == Long.BYTES
          ? GrowableBytes.longAt(word, 0)
          : GrowableBytes.intAt(word, 0);
    }

    private long key(long stored, int width) {
      if (!areFloating) {
        return stored;
      }
      return orderOf(
          width == Long.BYTES
              ? Double.longBitsToDouble(stored)
              : Float.intBitsToFloat((int) stored));
    }

    private int flipsTo(long key) {
      int found = Arrays.binarySearch(flips, key);
      return found >= 0 ? found + 1 : ~found;
    }
  }

  /** Ranges of byte strings, in unsigned order, or in that of big-endian numbers of one length. */
  final class Strings implements ValueSet {
    private final int first;
    private final byte[][] flips;
    private final long[] heads;
    private final long signBit;

    Strings(boolean firstPasses, byte[][] flips, boolean areSigned) {
      this.first = firstPasses ? 1 : 0;
      this.flips = flips;
      this.signBit = areSigned ? 0 : Long.MIN_VALUE;
      this.heads = new long[flips.length];
      Arrays.setAll(heads, i -> head(padded(flips[i]), 0, flips[i].length));
    }

    @Override
    public void test(PlainValues values, int from, int to, byte[] verdicts) {
      for (int i = from; i < to; i++) {
        verdicts[i + 1] =
            (byte) ((first + flipsTo(values.bytes, values.starts[i], values.lengths[i])) & 1);
      }
    }

    @Override
    public Share between(byte[] min, byte[] max) {
      return share(flipsTo(padded(min), 0, min.length), flipsTo(padded(max), 0, max.length), first);
    }

    private int flipsTo(byte[] bytes, int at, int length) {
      long head = head(bytes, at, length);
      int low = 0;
      for (int high = flips.length; low < high; ) {
        int middle = (low + high) >>> 1;
        byte[] flip = flips[middle];
        boolean reached =
            head != heads[middle]
                ? head > heads[middle]
                : Arrays.compareUnsigned(bytes, at, at + length, flip, 0, flip.length) >= 0;
        low = reached ? middle + 1 : low;
        high = reached ? high : middle;
      }
      return low;
    }

    /** The first eight bytes, as a signed number in the values' order. */
    private long head(byte[] bytes, int at, int length) {
      return Long.reverseBytes(GrowableBytes.firstWord(bytes, at, length)) ^ signBit;
    }

    private static byte[] padded(byte[] value) {
      return Arrays.copyOf(value, value.length + Long.BYTES);
    }
  }

  /** Byte strings that hold some bytes: anywhere, or at their end. */
  final class Holding implements ValueSet {
    private final byte[] part;
    private final boolean atEnd;
    private final long head;
    private final long headMask;

    Holding(byte[] part, boolean atEnd) {
      this.part = part;
      this.atEnd = atEnd;
      this.head = GrowableBytes.firstWord(Arrays.copyOf(part, Long.BYTES), 0, part.length);
      this.headMask = part.length >= Long.BYTES ? -1 : (1L << (Byte.SIZE * part.length)) - 1;
    }

    @Override
    public void test(PlainValues values, int from, int to, byte[] verdicts) {
      byte[] bytes = values.bytes;
      for (int i = from; i < to; i++) {
        int last = values.starts[i] + values.lengths[i] - part.length;
        int at = atEnd ? Math.max(last, values.starts[i]) : values.starts[i];
        while (at <= last && !isAt(bytes, at)) {
          at++;
        }
        verdicts[i + 1] = (byte) (at <= last ? 1 : 0);
      }
    }

    @Override
    public Share between(byte[] min, byte[] max) {
      return Share.SOME;
    }

    private boolean isAt(byte[] bytes, int at) {
      return (GrowableBytes.longAt(bytes, at) & headMask) == head
          && Arrays.equals(bytes, at, at + part.length, part, 0, part.length);
    }
  }
}
