package dev.spillway.arrow.bytes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrowableBytesTest {
  @Test
  void wordsAreLittleEndianAndMayEndWithTheArray() {
    byte[] bytes = new byte[9];
    GrowableBytes.setLong(bytes, 1, 0x0807060504030201L);
    assertThat(GrowableBytes.intAt(bytes, 5)).isEqualTo(0x08070605);
    GrowableBytes.setInt(bytes, 5, 9);
    assertThat(bytes).containsExactly(0, 1, 2, 3, 4, 9, 0, 0, 0);
    assertThat(GrowableBytes.longAt(bytes, 1)).isEqualTo(0x0904030201L);
  }

  @ParameterizedTest
  @CsvSource({"9, 6, 2", "9, -1, -1", "0, 0, 0", "3, 0, 0", "9, 2147483647, 2147483647"})
  void noWordReachesOutsideItsArray(int length, int intAt, int longAt) {
    byte[] bytes = new byte[length];
    assertThatIndexOutOfBoundsException().isThrownBy(() -> GrowableBytes.intAt(bytes, intAt));
    assertThatIndexOutOfBoundsException().isThrownBy(() -> GrowableBytes.setInt(bytes, intAt, 1));
    assertThatIndexOutOfBoundsException().isThrownBy(() -> GrowableBytes.longAt(bytes, longAt));
    assertThatIndexOutOfBoundsException().isThrownBy(() -> GrowableBytes.setLong(bytes, longAt, 1));
  }
}
