package dev.spillway.arrow.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.PaimonValues;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.codegen.CodeGenUtils;
import org.apache.paimon.codegen.RecordComparator;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Paimon's generated comparator is the oracle. */
class OrderedBytesTest {
  private static final int ROWS = 60;
  private static final List<String> COLUMNS = List.of("f0", "f1");

  static Stream<DataType> types() {
    return Stream.concat(
            RandomData.PRIMITIVES.stream(),
            Stream.of(
                DataTypes.ARRAY(DataTypes.STRING()),
                RowType.of(DataTypes.DOUBLE(), DataTypes.BYTES())))
        .flatMap(type -> Stream.of(type.nullable(), type.notNull()));
  }

  @ParameterizedTest
  @MethodSource("types")
  void bytesOrderAsPaimonOrdersTheValues(DataType type) {
    RowType rowType = RowType.of(type, type);
    List<GenericRow> rows = rows(type);
    for (boolean descending : List.of(false, true)) {
      RecordComparator paimons =
          CodeGenUtils.newRecordComparator(
              rowType.getFieldTypes(), new int[] {0, 1}, new boolean[] {!descending, !descending});
      OrderedBytes encoding = new OrderedBytes(rowType, COLUMNS, descending);
      try (BufferAllocator allocator = new RootAllocator();
          Batch batch = Batch.of(rowType.getFieldTypes(), allocator)) {
        rows.forEach(row -> PaimonValues.appendRow(batch.columns(), rowType, row));
        List<byte[]> encoded =
            IntStream.range(0, ROWS).mapToObj(row -> encode(encoding, batch, row)).toList();

        for (int left = 0; left < ROWS; left++) {
          for (int right = 0; right < ROWS; right++) {
            assertThat(
                    Integer.signum(Arrays.compareUnsigned(encoded.get(left), encoded.get(right))))
                .as("%s and %s", rows.get(left), rows.get(right))
                .isEqualTo(Integer.signum(paimons.compare(rows.get(left), rows.get(right))));
          }
        }
      }
    }
  }

  @Test
  void numbersEncodeAlikeByColumnAndByRow() {
    RowType type =
        RowType.of(
            DataTypes.DOUBLE(), DataTypes.INT().notNull(), DataTypes.FLOAT(), DataTypes.BIGINT());
    RandomData random = new RandomData(1);
    try (BufferAllocator allocator = new RootAllocator();
        Batch batch = Batch.of(type.getFieldTypes(), allocator)) {
      for (int row = 0; row < ROWS; row++) {
        Object[] values =
            type.getFieldTypes().stream().map(field -> random.value(field.notNull())).toArray();
        PaimonValues.appendRow(batch.columns(), type, GenericRow.of(values));
      }
      for (boolean descending : List.of(false, true)) {
        OrderedBytes encoding = new OrderedBytes(type, type.getFieldNames(), descending);
        int length = encoding.fixedLength(batch);
        byte[] all = new byte[ROWS * length];
        encoding.writeFixed(batch, 0, ROWS, all, 0, length);

        for (int row = 0; row < ROWS; row++) {
          assertThat(Arrays.copyOfRange(all, row * length, (row + 1) * length))
              .isEqualTo(encode(encoding, batch, row));
        }
      }
    }
  }

  /** The first column has few values, so that the second often decides. */
  private static List<GenericRow> rows(DataType type) {
    RandomData random = new RandomData(2);
    List<Object> few = Stream.generate(() -> random.value(type)).limit(20).toList();
    return Stream.generate(() -> GenericRow.of(random.pick(few), random.value(type)))
        .limit(ROWS)
        .toList();
  }

  private static byte[] encode(OrderedBytes encoding, Batch batch, int row) {
    GrowableBytes out = new GrowableBytes();
    encoding.write(batch, row, out);
    return Arrays.copyOf(out.array(), out.size());
  }
}
