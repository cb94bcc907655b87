package dev.spillway.arrow.parquet.format;

import dev.spillway.arrow.bytes.GrowableBytes;

/**
 * Reads DELTA_BINARY_PACKED. Sums wrap, so the low half of each is also right for 32-bit values.
 */
public final class DeltaDecoder {
  private final ByteCursor input;
  private final int miniBlocks;
  private final int miniBlockValues;
  private long left;
  private boolean started;
  private long value;
  private long minDelta;
  private int widthsAt;
  private int miniBlock;
  private int leftInMiniBlock;
  private int width;
  private long bit;

  /** Moves the cursor on as it reads. After the last value, that is where the encoding ends. */
  public DeltaDecoder(ByteCursor input) {
    this.input = input;
    long blockValues = input.varLong();
    long perBlock = input.varLong();
    Damage.unless(
        blockValues > 0
            && blockValues <= Integer.MAX_VALUE
            && perBlock > 0
            && perBlock <= blockValues
            && blockValues % (8 * perBlock) == 0,
        "a page of deltas has impossible block sizes");
    this.miniBlocks = (int) perBlock;
    this.miniBlockValues = (int) (blockValues / perBlock);
    this.miniBlock = miniBlocks;
    this.left = input.varLong();
    this.value = input.zigZagLong();
  }

  /** How many values the page says are still to come. */
  public long left() {
    return left;
  }

  public long next() {
    Damage.unless(left > 0, "a page of deltas has too few values");
    left--;
    if (!started) {
      started = true;
      return value;
    }
    if (leftInMiniBlock == 0) {
      nextMiniBlock();
    }
    leftInMiniBlock--;
    value += minDelta + unpack();
    return value;
  }

  private void nextMiniBlock() {
    if (miniBlock == miniBlocks) {
      minDelta = input.zigZagLong();
      widthsAt = input.take(miniBlocks);
      miniBlock = 0;
    }
    width = input.array()[widthsAt + miniBlock++] & 0xFF;
    Damage.unless(width <= Long.SIZE, "a delta is wider than 64 bits");
    bit = 8L * input.take((long) miniBlockValues / 8 * width);
    leftInMiniBlock = miniBlockValues;
  }

  private long unpack() {
    int at = (int) (bit >>> 3);
    int shift = (int) (bit & 7);
    bit += width;
    long word = GrowableBytes.longAt(input.array(), at) >>> shift;
    if (shift + width > Long.SIZE) {
      word |= (long) input.array()[at + Long.BYTES] << (Long.SIZE - shift);
    }
    return width == Long.SIZE ? word : word & ((1L << width) - 1);
  }
}
