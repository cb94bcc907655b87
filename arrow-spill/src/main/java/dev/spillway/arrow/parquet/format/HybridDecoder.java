package dev.spillway.arrow.parquet.format;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.util.Arrays;

/** Reads Parquet's hybrid of run-length encoding and bit-packing: levels, ids and booleans. */
public final class HybridDecoder {
  private final ByteCursor input;
  private final int width;
  private final int max;
  private long left;
  private boolean packed;
  private int repeated;
  private long bit;
  private long endBit;

  /**
   * Reads values of this many bits.
   *
   * @param max the largest that is sound
   */
  public HybridDecoder(ByteCursor input, int width, int max) {
    Damage.unless(width <= Integer.SIZE, "a page's ids are wider than 32 bits");
    this.input = input;
    this.width = width;
    this.max = max;
  }

  public static HybridDecoder ofLevels(ByteCursor input, int max) {
    return new HybridDecoder(input, Integer.SIZE - Integer.numberOfLeadingZeros(max), max);
  }

  /** PLAIN booleans, which are one packed run without a header. */
  public static HybridDecoder ofBits(ByteCursor input) {
    HybridDecoder bits = new HybridDecoder(input, 1, 1);
    bits.startPacked(input.left());
    return bits;
  }

  /** Passes over the next values, if they are one run of this value. */
  public boolean skipRun(int value, int count) {
    if (left == 0) {
      nextRun();
    }
    boolean isRun = !packed && repeated == value && left >= count;
    left -= isRun ? count : 0;
    return isRun;
  }

  public void read(int[] values, int count) {
    for (int at = 0; at < count; ) {
      if (left == 0) {
        nextRun();
      }
      int end = at + (int) Math.min(left, count - at);
      if (packed) {
        unpack(values, at, end);
      } else {
        Arrays.fill(values, at, end, repeated);
      }
      left -= end - at;
      at = end;
    }
    if (max < (1L << width) - 1) {
      int signs = 0;
      for (int i = 0; i < count; i++) {
        signs |= values[i] | (max - values[i]);
      }
      Damage.unless(signs >= 0, "a level or a dictionary id is out of range");
    }
  }

  private void nextRun() {
    long header = input.varLong();
    Damage.unless(header >>> Integer.SIZE == 0, "a run is too long");
    if ((header & 1) != 0) {
      startPacked(header >>> 1);
      return;
    }
    packed = false;
    left = header >>> 1;
    int length = (width + 7) >>> 3;
    repeated = (int) GrowableBytes.firstWord(input.array(), input.take(length), length);
    Damage.unless(repeated >>> 1 >>> (width - 1) == 0, "a run's value is wider than its page's");
  }

  /** Some writers leave out the padding of the last group. */
  private void startPacked(long groups) {
    packed = true;
    left = 8 * groups;
    bit = 8L * input.take(Math.min(groups * width, input.left()));
    endBit = 8L * input.position();
  }

  private void unpack(int[] values, int from, int to) {
    long next = bit;
    bit += (long) (to - from) * width;
    Damage.unless(bit <= endBit, "a page ends before its values do");
    byte[] bytes = input.array();
    int bits = width;
    int mask = (int) ((1L << bits) - 1);
    int i = from;
    // A word that starts at any bit has 57 good ones.
    if (bits <= 7) {
      for (; i < to - 7; i += 8, next += 8L * bits) {
        long word = GrowableBytes.longAt(bytes, (int) (next >>> 3)) >>> (next & 7);
        for (int k = 0; k < 8; k++, word >>>= bits) {
          values[i + k] = (int) word & mask;
        }
      }
    } else if (bits <= 14) {
      for (; i < to - 3; i += 4, next += 4L * bits) {
        long word = GrowableBytes.longAt(bytes, (int) (next >>> 3)) >>> (next & 7);
        for (int k = 0; k < 4; k++, word >>>= bits) {
          values[i + k] = (int) word & mask;
        }
      }
    } else if (bits <= 19) {
      for (; i < to - 2; i += 3, next += 3L * bits) {
        long word = GrowableBytes.longAt(bytes, (int) (next >>> 3)) >>> (next & 7);
        values[i] = (int) word & mask;
        word >>>= bits;
        values[i + 1] = (int) word & mask;
        values[i + 2] = (int) (word >>> bits) & mask;
      }
    }
    for (; i < to; i++, next += bits) {
      values[i] = (int) (GrowableBytes.longAt(bytes, (int) (next >>> 3)) >>> (next & 7)) & mask;
    }
  }
}
