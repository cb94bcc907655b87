package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.util.Arrays;
import java.util.List;

/**
 * One page's repetition or definition levels. A page at one level throughout stores only a count.
 */
final class PageLevels {
  private final int max;
  private final int usual;
  private final GrowableBytes levels = new GrowableBytes();
  private int count;

  PageLevels(int max, int usual) {
    this.max = max;
    this.usual = usual;
  }

  int count() {
    return count;
  }

  int bufferedBytes() {
    return levels.size();
  }

  int retainedBytes() {
    return levels.capacity();
  }

  void appendUsual(int entries) {
    count += entries;
  }

  void append(byte[] source, int entries) {
    fillUsual();
    levels.write(source, 0, entries);
    count += entries;
  }

  /** The number of entries at each level. */
  List<Long> histogram() {
    long[] counts = new long[max + 1];
    counts[usual] = (long) count - levels.size();
    byte[] stored = levels.array();
    for (int i = 0; i < levels.size(); i++) {
      counts[stored[i] & 0xFF]++;
    }
    return Arrays.stream(counts).boxed().toList();
  }

  /** Writes the levels behind their length, as a version 1 page has them, and starts anew. */
  void flush(GrowableBytes out, EncoderScratch scratch) {
    if (max > 0) {
      int lengthAt = out.extend(Integer.BYTES);
      int width = RunLengthHybrid.bitWidth(max);
      if (levels.size() == 0) {
        RunLengthHybrid.writeRun(usual, count, width, out);
      } else {
        fillUsual();
        int[] wide = scratch.ints(count);
        byte[] stored = levels.array();
        for (int i = 0; i < count; i++) {
          wide[i] = stored[i] & 0xFF;
        }
        RunLengthHybrid.encode(wide, count, width, out);
      }
      GrowableBytes.setInt(out.array(), lengthAt, out.size() - lengthAt - Integer.BYTES);
    }
    levels.clear();
    count = 0;
  }

  private void fillUsual() {
    int from = levels.extend(count - levels.size());
    Arrays.fill(levels.array(), from, count, (byte) usual);
  }
}
