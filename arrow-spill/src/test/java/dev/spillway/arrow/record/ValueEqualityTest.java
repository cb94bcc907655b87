package dev.spillway.arrow.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchBlocks;
import dev.spillway.arrow.column.PaimonValues;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.data.BinaryArray;
import org.apache.paimon.data.BinaryMap;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ValueEqualityTest {
  private static final RowType MAP = RowType.of(DataTypes.MAP(DataTypes.INT(), DataTypes.INT()));

  private static InternalRow map(int[] keys, int[] values) {
    return GenericRow.of(
        BinaryMap.valueOf(
            BinaryArray.fromPrimitiveArray(keys), BinaryArray.fromPrimitiveArray(values)));
  }

  private static boolean same(RowType type, InternalRow first, InternalRow second) {
    try (var allocator = new RootAllocator();
        Batch batch = Batch.of(type.getFieldTypes(), allocator)) {
      PaimonValues.appendRow(batch.columns(), type, first);
      PaimonValues.appendRow(batch.columns(), type, second);
      boolean[] differs = new boolean[1];
      new ValueEquality(type)
          .compare(batch.columns(), new int[] {0}, batch.columns(), new int[] {1}, 1, differs);
      return !differs[0];
    }
  }

  /** Trying every pair of entries would take many minutes. */
  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aHugeMapInAnotherOrderIsTheSame() {
    int[] up = IntStream.range(0, 500_000).toArray();
    int[] down = IntStream.of(up).map(i -> up.length - 1 - i).toArray();

    assertThat(same(MAP, map(up, up), map(down, down))).isTrue();
    assertThat(same(MAP, map(up, up), map(down, up))).isFalse();
  }

  @Test
  void eachEntryOfARepeatedKeyIsMatchedOnce() {
    InternalRow repeated = map(new int[] {1, 2, 2}, new int[] {0, 5, 6});

    assertThat(same(MAP, repeated, map(new int[] {2, 2, 1}, new int[] {5, 6, 0}))).isTrue();
    assertThat(same(MAP, repeated, map(new int[] {2, 2, 1}, new int[] {5, 5, 0}))).isFalse();
    assertThat(same(MAP, repeated, map(new int[] {2, 1, 1}, new int[] {5, 0, 0}))).isFalse();
  }

  @Test
  void everyNanIsTheSameAndTheZerosAreNot() {
    RowType type = RowType.of(DataTypes.ARRAY(DataTypes.DOUBLE()));
    Function<Double, InternalRow> row =
        value -> GenericRow.of(new GenericArray(new double[] {value}));

    assertThat(same(type, row.apply(Double.NaN), row.apply(Double.longBitsToDouble(-1)))).isTrue();
    assertThat(same(type, row.apply(0.0), row.apply(-0.0))).isFalse();
  }

  @Test
  void rowsAreTheSameAfterATripThroughBlocks() {
    for (int seed = 0; seed < 100; seed++) {
      RandomData data = new RandomData(seed);
      RowType type = RowType.builder().field("a", data.type(0)).field("b", data.type(2)).build();
      int[] rows = IntStream.range(0, 30).toArray();
      try (var allocator = new RootAllocator();
          Batch written = Batch.of(type.getFieldTypes(), allocator);
          Batch read = Batch.of(type.getFieldTypes(), allocator)) {
        data.rows(type, rows.length)
            .forEach(row -> PaimonValues.appendRow(written.columns(), type, row));
        for (int[] range : new int[][] {{0, 11}, {11, 12}, {12, 30}}) {
          GrowableBytes block = new GrowableBytes();
          BatchBlocks.write(written, range[0], range[1], block);
          new BatchBlocks().read(block.array(), 0, read);
        }
        boolean[] differs = new boolean[rows.length];
        new ValueEquality(type)
            .compare(written.columns(), rows, read.columns(), rows, rows.length, differs);
        assertThat(differs).as("%s", type).doesNotContain(true);
      }
    }
  }
}
