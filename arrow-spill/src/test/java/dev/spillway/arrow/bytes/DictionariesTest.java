package dev.spillway.arrow.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both dictionaries, against a hash map that numbers values as it first sees them. */
class DictionariesTest {
  @ParameterizedTest
  @ValueSource(longs = {0, -40_000, Long.MIN_VALUE, Long.MAX_VALUE - 50_000})
  void longsKeepTheirIdsWhileTheirSpanWidens(long base) {
    Random random = new Random(base);
    LongDictionary dictionary = new LongDictionary(base < 0 ? 1000 : 1);
    for (int chunk = 0; chunk < 2; chunk++) {
      Map<Long, Integer> expected = new HashMap<>();
      for (long span : new long[] {1, 2, 255, 256, 257, 65_534, 65_535, 65_536, 1L << 62, 3}) {
        long[] values = random.longs(3000, 0, span).map(value -> base + value).toArray();
        int[] ids = new int[values.length];

        dictionary.idsOf(
            values,
            values.length,
            LongStream.of(values).min().orElseThrow(),
            LongStream.of(values).max().orElseThrow(),
            ids,
            0);

        assertThat(ids)
            .isEqualTo(
                LongStream.of(values)
                    .mapToInt(value -> expected.computeIfAbsent(value, key -> expected.size()))
                    .toArray());
        assertThat(Arrays.stream(ids).mapToLong(id -> dictionary.values()[id]).toArray())
            .isEqualTo(values);
      }
      assertThat(dictionary.size()).isEqualTo(expected.size());
      dictionary.clear();
    }
  }

  @Test
  void byteStringsThatDifferInOneBitOrInLengthGetIdsOfTheirOwn() {
    Random random = new Random(1);
    BytesDictionary dictionary = new BytesDictionary();
    for (int count : new int[] {60_000, 10, 500}) {
      Map<ByteBuffer, Integer> expected = new HashMap<>();
      int[] ids = new int[count];
      int[] expectedIds = new int[count];
      for (int i = 0; i < count; i++) {
        byte[] value = new byte[random.nextInt(26)];
        for (int flips = random.nextInt(3); flips > 0 && value.length > 0; flips--) {
          value[random.nextInt(value.length)] ^= (byte) (1 << random.nextInt(8));
        }
        ids[i] = idAmidNoise(dictionary, value, random);
        expectedIds[i] = expected.computeIfAbsent(ByteBuffer.wrap(value), key -> expected.size());
      }

      assertThat(ids).isEqualTo(expectedIds);
      Map<ByteBuffer, Integer> stored = new HashMap<>();
      for (int id = 0; id < dictionary.size(); id++) {
        stored.put(
            ByteBuffer.wrap(dictionary.storage(), dictionary.offset(id), dictionary.length(id)),
            id);
      }
      assertThat(stored).isEqualTo(expected);
      dictionary.clear();
    }
  }

  @Test
  void theStorageIsAPlainDictionaryPage() {
    BytesDictionary dictionary = new BytesDictionary();
    for (byte[] value : new byte[][] {{7, 8}, {}, {7, 8}, {9}}) {
      idAmidNoise(dictionary, value, new Random(2));
    }

    assertThat(Arrays.copyOf(dictionary.storage(), dictionary.bytes(3)))
        .containsExactly(2, 0, 0, 0, 7, 8, 0, 0, 0, 0, 1, 0, 0, 0, 9);
  }

  private static int idAmidNoise(BytesDictionary dictionary, byte[] value, Random random) {
    byte[] source = new byte[3 + value.length + Long.BYTES];
    random.nextBytes(source);
    System.arraycopy(value, 0, source, 3, value.length);
    return dictionary.idOf(source, 3, value.length);
  }
}
