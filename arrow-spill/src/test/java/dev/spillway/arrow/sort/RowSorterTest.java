package dev.spillway.arrow.sort;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.record.RunLayout;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowSorterTest {
  private static final RunLayout LAYOUT = new RunLayout(RowType.of(DataTypes.INT()), true, true);

  /** Long shared prefixes reach the deeper words, and past the deepest recursion. */
  @ParameterizedTest
  @CsvSource({"1, 0", "20, 3", "33, 0", "3000, 0", "3000, 9", "3000, 400"})
  void rowsAreOrderedBySlotAndBytesAndTiesKeepTheirOrder(int count, int longestPrefix) {
    Random random = new Random(count + longestPrefix);
    int[] slots = random.ints(count, 0, 3).map(slot -> slot * 70_000).toArray();
    byte[][] keys = new byte[count][];
    for (int row = 0; row < count; row++) {
      // A run of ones, a zero and one more byte: no key is a prefix of another.
      keys[row] = new byte[random.nextInt(longestPrefix + 1) + 2];
      Arrays.fill(keys[row], 0, keys[row].length - 2, (byte) 1);
      keys[row][keys[row].length - 1] = (byte) (random.nextInt(20) * 13);
    }
    int[] expected =
        IntStream.range(0, count)
            .boxed()
            .sorted(
                Comparator.<Integer>comparingInt(row -> slots[row])
                    .thenComparing(row -> keys[row], Arrays::compareUnsigned))
            .mapToInt(row -> row)
            .toArray();

    try (BufferAllocator allocator = new RootAllocator();
        Batch batch = LAYOUT.newBatch(allocator)) {
      LAYOUT.slots(batch).append(slots, 0, count);
      for (byte[] key : keys) {
        LAYOUT.sortBytes(batch).appendBytes(key, 0, key.length);
      }
      int[] rows = RowSorter.range(new int[count], 0, count);

      assertThat(new RowSorter().sort(LAYOUT, batch, rows, count)).isEqualTo(count > 1);
      assertThat(rows).isEqualTo(expected);
    }
  }

  @Test
  void itsArraysAreCountedUntilTheyAreReleased() {
    RowSorter sorter = new RowSorter();
    RunLayout unkeyed = new RunLayout(RowType.of(DataTypes.INT()), false, false);
    try (BufferAllocator allocator = new RootAllocator();
        Batch batch = unkeyed.newBatch(allocator)) {
      unkeyed.slots(batch).append(new int[1000], 0, 1000);
      sorter.sort(unkeyed, batch, RowSorter.range(new int[0], 0, 1000), 1000);
    }
    assertThat(sorter.retainedBytes()).isBetween(20_000L, 25_000L);

    sorter.release();
    assertThat(sorter.retainedBytes()).isZero();
  }
}
