package dev.spillway.arrow.bytes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BytePlanesTest {
  private final Random random = new Random(1);

  @Test
  void everySetOfVaryingPlanesComesBack() throws IOException {
    byte[] raw = new byte[256 * 512];
    for (int at = 0; at < raw.length; at++) {
      int mask = at / 512;
      raw[at] = (byte) ((mask >>> (at % 8) & 1) == 0 ? mask + at % 8 : random.nextInt());
    }

    assertThat(unpack(pack(raw))).isEqualTo(raw);
  }

  @Test
  void oneOddByteAnywhereComesBack() throws IOException {
    for (int at = 0; at < 600; at++) {
      byte[] raw = new byte[600];
      raw[at] = (byte) (1 << random.nextInt(8));

      assertThat(unpack(pack(raw))).isEqualTo(raw);
    }
  }

  @Test
  void noiseOfAnyLengthComesBackHardlyLarger() throws IOException {
    for (int length : new int[] {0, 1, 511, 512, 513, 8191, 8192, 8193, 100_001}) {
      byte[] raw = new byte[length];
      random.nextBytes(raw);

      byte[] packed = pack(raw);

      assertThat(unpack(packed)).isEqualTo(raw);
      assertThat(packed.length).isLessThan(length + length / 200 + 520);
    }
  }

  @Test
  void smallNumbersKeepOnlyTheirLowBytes() throws IOException {
    byte[] raw = new byte[80_000];
    for (int at = 0; at < raw.length; at += Long.BYTES) {
      GrowableBytes.setLong(raw, at, (7L << 40) + random.nextInt(65_536));
    }

    assertThat(pack(raw).length).isBetween(20_000, 22_000);
  }

  @Test
  void aFrameThatIsCutShortIsAnError() throws IOException {
    byte[] packed = pack(new byte[2000]);
    for (int length = 1; length < packed.length; length++) {
      byte[] cut = Arrays.copyOf(packed, length);

      assertThatThrownBy(() -> unpack(cut)).hasMessageContaining("its stated length");
    }
  }

  private byte[] pack(byte[] raw) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (WritableByteChannel packing = BytePlanes.packing(Channels.newChannel(out))) {
      for (int at = 0; at < raw.length; ) {
        at +=
            packing.write(
                ByteBuffer.wrap(raw, at, Math.min(raw.length - at, random.nextInt(20_000))));
      }
    }
    return out.toByteArray();
  }

  private static byte[] unpack(byte[] packed) throws IOException {
    return Channels.newInputStream(
            BytePlanes.unpacking(Channels.newChannel(new ByteArrayInputStream(packed))))
        .readAllBytes();
  }
}
