package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.util.Arrays;

/** Parquet's hybrid of run-length encoding and bit-packing, over a whole array at once. */
final class RunLengthHybrid {
  private static final int GROUP = 8;
  // The longest packed run whose header is one byte, and the longest that parquet-java writes.
  private static final int MAX_PACKED = 63 * GROUP;

  private RunLengthHybrid() {}

  static int bitWidth(int max) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(max);
  }

  static void encode(int[] values, int count, int width, GrowableBytes out) {
    int packedFrom = 0;
    int at = 0;
    while (at + GROUP <= count) {
      if (!isRun(values, at)) {
        at += GROUP;
        continue;
      }
      writePacked(values, packedFrom, at, width, out);
      int end = at + GROUP;
      while (end < count && values[end] == values[at]) {
        end++;
      }
      writeRun(values[at], end - at, width, out);
      at = end;
      packedFrom = end;
    }
    writePacked(values, packedFrom, count, width, out);
  }

  static void writeRun(int value, int count, int width, GrowableBytes out) {
    out.writeVarInt(count << 1);
    out.writeLow(value, (width + 7) >>> 3);
  }

  /** Packs values end to end, and pads the last group of eight with zeros. */
  static void pack(int[] values, int from, int to, int width, GrowableBytes out) {
    int at = out.extend((long) ((to - from + GROUP - 1) / GROUP) * width);
    byte[] bytes = out.array();
    long pending = 0;
    int bits = 0;
    for (int i = from; i < to; i++) {
      pending |= (long) values[i] << bits;
      bits += width;
      GrowableBytes.setLong(bytes, at, pending);
      at += bits >>> 3;
      pending >>>= bits & ~7;
      bits &= 7;
    }
    Arrays.fill(bytes, bits > 0 ? at + 1 : at, out.size(), (byte) 0);
  }

  private static boolean isRun(int[] values, int at) {
    int first = values[at];
    int differences = 0;
    for (int i = 1; i < GROUP; i++) {
      differences |= values[at + i] ^ first;
    }
    return differences == 0;
  }

  private static void writePacked(int[] values, int from, int to, int width, GrowableBytes out) {
    for (int start = from; start < to; start += MAX_PACKED) {
      int end = Math.min(to, start + MAX_PACKED);
      int groups = (end - start + GROUP - 1) / GROUP;
      out.writeVarInt((groups << 1) | 1);
      pack(values, start, end, width, out);
    }
  }
}
