package dev.spillway.changelog.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.changelog.records.RowEncoder;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryArray;
import org.apache.paimon.data.BinaryMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class RowEqualityTest {
  private static final RowType MAP = RowType.of(DataTypes.MAP(DataTypes.INT(), DataTypes.INT()));

  private final RowEquality equality = new RowEquality(MAP);

  private static InternalRow map(int[] keys, int[] values) {
    return GenericRow.of(
        BinaryMap.valueOf(
            BinaryArray.fromPrimitiveArray(keys), BinaryArray.fromPrimitiveArray(values)));
  }

  /** Trying every pair of entries would take many minutes. */
  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aHugeMapInAnotherOrderIsTheSame() {
    int[] up = IntStream.range(0, 500_000).toArray();
    int[] down = IntStream.of(up).map(i -> up.length - 1 - i).toArray();
    assertThat(equality.same(map(up, up), map(down, down))).isTrue();
    assertThat(equality.same(map(up, up), map(down, up))).isFalse();
    assertThat(new RowHash(MAP).of(map(up, up))).isEqualTo(new RowHash(MAP).of(map(down, down)));
  }

  @Test
  void eachEntryOfARepeatedKeyIsMatchedOnce() {
    InternalRow repeated = map(new int[] {1, 2, 2}, new int[] {0, 5, 6});
    assertThat(equality.same(repeated, map(new int[] {2, 2, 1}, new int[] {5, 6, 0}))).isTrue();
    assertThat(equality.same(repeated, map(new int[] {2, 2, 1}, new int[] {5, 5, 0}))).isFalse();
    assertThat(equality.same(repeated, map(new int[] {2, 1, 1}, new int[] {5, 0, 0}))).isFalse();
  }

  @Test
  void aRowAndItsBinaryCopyAreTheSameAndHashAlike() {
    for (int seed = 0; seed < 50; seed++) {
      RandomData data = new RandomData(seed);
      RowType type = RowType.builder().field("a", data.type(0)).field("b", data.type(2)).build();
      for (GenericRow row : data.rows(type, 10)) {
        InternalRow copy = new RowEncoder(type, 0).encode(row);
        assertThat(new RowEquality(type).same(row, copy)).as("%s", type).isTrue();
        assertThat(new RowHash(type).of(row)).as("%s", type).isEqualTo(new RowHash(type).of(copy));
      }
    }
  }
}
