package dev.spillway.arrow.parquet.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Random;
import org.apache.paimon.shade.org.apache.parquet.column.values.rle.RunLengthBitPackingHybridDecoder;
import org.junit.jupiter.api.Test;

class RunLengthHybridTest {
  @Test
  void parquetsDecoderReadsEveryWidthAndLength() throws IOException {
    Random random = new Random(1);
    GrowableBytes out = new GrowableBytes();
    for (int width = 0; width < Integer.SIZE; width++) {
      for (int count : new int[] {1, 7, 8, 9, 503, 504, 505, 3000}) {
        for (int longestRun : new int[] {1, 12, 700}) {
          int[] values = new int[count];
          for (int at = 0; at < count; ) {
            int end = Math.min(count, at + 1 + random.nextInt(longestRun));
            Arrays.fill(values, at, end, (int) random.nextLong(1L << width));
            at = end;
          }
          out.clear();

          RunLengthHybrid.encode(values, count, width, out);

          InputStream in = new ByteArrayInputStream(out.array(), 0, out.size());
          assertThat(decode(in, width, count)).as("width %d", width).isEqualTo(values);
          assertThat(in.available()).isZero();
        }
      }
    }
  }

  @Test
  void aGroupIsPackedFromTheLowBitsUp() {
    assertThat(encode(3, 0, 1, 2, 3, 4, 5, 6, 7)).containsExactly(3, 0x88, 0xC6, 0xFA);
  }

  @Test
  void aRunTakesItsCountAndOneValue() {
    int[] values = new int[300];
    Arrays.fill(values, 0x102);

    assertThat(encode(9, values)).containsExactly(0xD8, 0x04, 0x02, 0x01);
  }

  @Test
  void theLastGroupIsPaddedWithZerosInAUsedBuffer() {
    assertThat(encode(4, 15)).containsExactly(3, 15, 0, 0, 0);
  }

  static int[] decode(InputStream in, int width, int count) throws IOException {
    var decoder = new RunLengthBitPackingHybridDecoder(width, in);
    int[] values = new int[count];
    for (int i = 0; i < count; i++) {
      values[i] = decoder.readInt();
    }
    return values;
  }

  private static byte[] encode(int width, int... values) {
    GrowableBytes out = new GrowableBytes();
    out.extend(64);
    Arrays.fill(out.array(), (byte) -1);
    out.clear();
    RunLengthHybrid.encode(values, values.length, width, out);
    return Arrays.copyOf(out.array(), out.size());
  }
}
