package dev.spillway.arrow.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.write.ColumnarWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The bounds of docs/memory.md, for rows whose value bytes say little about what they need. */
class MemoryBoundsTest {
  private static final long MIB = 1 << 20;
  private static final long OFF_HEAP_BYTES = 32 * MIB;
  private static final long UNCHARGED_BYTES = 2 * MIB;
  private static final long BUFFER_BYTES = 32 * MIB;
  private static final long ROW_GROUP_BYTES = 8 * MIB;

  @TempDir Path dir;

  private enum Layout {
    ONE_FILE,
    MANY_BUCKETS,
    KEYED
  }

  /** The columns after an INT key. Each shape fills several batches. */
  private enum Shape {
    NARROW(700_000, List.of()),
    WIDE(5_000, Collections.nCopies(600, DataTypes.BIGINT())),
    /** Long arrays of nulls, and of structs with null fields. */
    SPARSE(
        1_000,
        List.of(
            DataTypes.ARRAY(DataTypes.INT()),
            DataTypes.ARRAY(DataTypes.ROW(DataTypes.INT(), DataTypes.STRING())))),
    /** Nearly all bytes are in a few rows, which come together and share a key. */
    SKEWED(150_000, List.of(DataTypes.BYTES())),
    /** Each column in turn has all the bytes. */
    BURSTY(2_400, Collections.nCopies(12, DataTypes.BYTES()));

    final int rows;
    final List<DataType> columns;

    Shape(int rows, List<DataType> columns) {
      this.rows = rows;
      this.columns = columns;
    }

    GenericRow row(int index, Random random) {
      GenericRow row = new GenericRow(1 + columns.size());
      row.setField(0, random.nextInt());
      switch (this) {
        case NARROW -> {}
        case WIDE ->
            IntStream.rangeClosed(1, columns.size())
                .forEach(i -> row.setField(i, random.nextLong(1L << (i % 40))));
        case SPARSE -> {
          row.setField(1, new GenericArray(new Object[random.nextInt(12_000)]));
          row.setField(
              2,
              new GenericArray(
                  Collections.nCopies(random.nextInt(1000), new GenericRow(2)).toArray()));
        }
        case SKEWED -> {
          boolean large = index % 50_000 >= 49_900;
          row.setField(0, large ? index / 50_000 : random.nextInt());
          row.setField(1, noise(large ? 100_000 : 1, random));
        }
        case BURSTY ->
            row.setField(1 + index * columns.size() / rows, noise(random.nextInt(50_000), random));
      }
      return row;
    }

    private static byte[] noise(int length, Random random) {
      byte[] bytes = new byte[length];
      for (int at = 0; at < length; at += 16) {
        bytes[at] = (byte) random.nextInt();
      }
      return bytes;
    }
  }

  static Stream<Arguments> cases() {
    return IntStream.range(0, Math.max(1, Integer.getInteger("spillway.seeds", 30) / 30))
        .boxed()
        .flatMap(
            seed ->
                Arrays.stream(Shape.values())
                    .flatMap(
                        shape ->
                            Arrays.stream(Layout.values())
                                .map(layout -> Arguments.of(shape, layout, seed))));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void whatIsHeldIsBoundedChargedAndGivenBack(Shape shape, Layout layout, int seed)
      throws Exception {
    TestTable table = table(shape, layout);
    Random random = new Random(seed);
    try (ColumnarWriter writer = table.newWriter(false)) {
      int measured = 0;
      for (int i = 0; i < shape.rows; i++) {
        PaimonValues.appendRow(
            writer.input().columns(), table.table.rowType(), shape.row(i, random));
        writer.flushIfFull();
        if (writer.input().rows() == 0) {
          assertThat(HeldMemory.of(writer)).isLessThan(table.memory.used + UNCHARGED_BYTES);
          measured++;
        }
      }
      assertThat(measured).isGreaterThan(1);
      assertGivenBack(writer, table);
      table.commit(writer.finish());

      assertThat(writer.peakOffHeapBytes()).isLessThan(OFF_HEAP_BYTES);
      assertThat(writer.stats().peakMemory())
          .isLessThan(
              OFF_HEAP_BYTES + BUFFER_BYTES + (shape == Shape.WIDE ? 8 : 2) * ROW_GROUP_BYTES);
    }
    // A few random keys repeat, and so do the large rows'.
    assertThat(table.files().stream().mapToLong(entry -> entry.file().rowCount()).sum())
        .isBetween(layout == Layout.KEYED ? shape.rows * 99L / 100 : shape.rows, (long) shape.rows);
  }

  private static void assertGivenBack(ColumnarWriter writer, TestTable table) throws IOException {
    writer.spill();
    assertThat(table.memory.used).isLessThanOrEqualTo(4 * MIB);
    assertThat(HeldMemory.of(writer)).isLessThan(4 * MIB);
  }

  private TestTable table(Shape shape, Layout layout) throws Exception {
    Schema.Builder schema = Schema.newBuilder().column("k", DataTypes.INT());
    for (int i = 0; i < shape.columns.size(); i++) {
      schema.column("c" + i, shape.columns.get(i));
    }
    switch (layout) {
      case ONE_FILE -> {}
      case MANY_BUCKETS -> schema.option("bucket", "16").option("bucket-key", "k");
      case KEYED -> schema.primaryKey("k").option("bucket", "2");
    }
    return new TestTable(
        dir,
        schema
            .option("write-buffer-size", BUFFER_BYTES + "b")
            .option("file.block-size", ROW_GROUP_BYTES + "b")
            .build());
  }
}
