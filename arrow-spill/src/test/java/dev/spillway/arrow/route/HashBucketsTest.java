package dev.spillway.arrow.route;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HashBucketsTest {
  @Test
  void itAgreesWithAMapAndStaysSmall() {
    Random random = new Random(3);
    Map<Integer, Integer> expected = new HashMap<>(Map.of(0, 0, -1, 32767, Integer.MIN_VALUE, 1));
    random.ints(100_000).forEach(hash -> expected.put(hash, hash >>> 17));
    HashBuckets actual = new HashBuckets(0);
    expected.forEach((hash, bucket) -> actual.put(hash, 5));
    expected.forEach(actual::put);

    Map<Integer, Integer> listed = new HashMap<>();
    actual.forEach(listed::put);
    assertThat(listed).isEqualTo(expected);
    assertThat(actual.size()).isEqualTo(expected.size());
    assertThat(
            IntStream.concat(random.ints(1000), expected.keySet().stream().mapToInt(it -> it))
                .boxed())
        .allMatch(hash -> actual.get(hash) == expected.getOrDefault(hash, HashBuckets.ABSENT));
    assertThat(actual.retainedBytes()).isBetween(8L * expected.size(), 16L * expected.size());
  }
}
