package dev.spillway.spark.vector;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchInput;
import dev.spillway.arrow.column.PaimonValues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.spark.SparkInternalRowWrapper;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.data.SparkInternalRow;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.values.dictionary.PlainValuesDictionary.PlainBinaryDictionary;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.datasources.parquet.ParquetDictionary;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.execution.vectorized.OffHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The loaders, from each form in which Spark holds rows. */
class IngestTest {
  private static final long BATCH_BYTES = 1 << 20;

  private enum Form {
    OBJECT_ROWS,
    BINARY_ROWS,
    HEAP_VECTORS,
    OFF_HEAP_VECTORS
  }

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("spillway.seeds", 12));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everyFormGivesTheSameValues(int seed) throws IOException {
    RandomData random = new RandomData(seed);
    List<DataType> columns = new ArrayList<>(seed < 2 ? RandomData.PRIMITIVES : List.of());
    Stream.generate(() -> random.type(3)).limit(5).forEach(columns::add);
    columns.add(DataTypes.ARRAY(DataTypes.VARIANT()));
    RowType type = RowType.of(columns.toArray(DataType[]::new));
    List<GenericRow> rows =
        random.rows(type, 300).stream().map(row -> throughSpark(type, row)).toList();

    for (Form form : Form.values()) {
      // The small batches make many slices outgrow their room.
      try (Sink sink = new Sink(type, seed % 2 == 0 ? BATCH_BYTES : 16 << 10)) {
        feed(sink, form, rows);
        assertThat(sink.finish()).as("%s", form).isEqualTo(binary(type, rows));
      }
    }
  }

  @Test
  void aBurstOfOneLargeDictionaryValueIsTakenInSmallSlices() throws IOException {
    byte[] large = new byte[20_000];
    try (Sink sink = new Sink(RowType.of(DataTypes.BYTES()), BATCH_BYTES);
        WritableColumnVector vector = OnHeapColumnVector.allocateColumns(9000, sink.schema)[0]) {
      vector.setDictionary(dictionary(new byte[0], large));
      vector.reserveDictionaryIds(9000).putInts(8192, 808, 1);
      vector.putNull(8500);
      vector.getDictionaryIds().putInt(8500, 77);

      sink.feed(9000, vector);

      List<Integer> expected = new ArrayList<>(Collections.nCopies(8192, 0));
      expected.addAll(Collections.nCopies(808, large.length));
      expected.set(8500, -1);
      assertThat(sink.finish().stream().map(row -> row.isNullAt(0) ? -1 : row.getBinary(0).length))
          .isEqualTo(expected);
      assertThat(sink.allocator.getPeakMemoryAllocation()).isLessThan(4 * BATCH_BYTES);
    }
  }

  @Test
  void eachBatchIsDecodedWithItsOwnDictionary() throws IOException {
    Random random = new Random(1);
    List<GenericRow> expected = new ArrayList<>();
    try (Sink sink = new Sink(RowType.of(DataTypes.BYTES()), 64 << 10);
        WritableColumnVector vector = OnHeapColumnVector.allocateColumns(4000, sink.schema)[0]) {
      for (int entries : new int[] {3, 3, 5000, 1025}) {
        byte[][] values = new byte[entries][];
        for (int id = 0; id < entries; id++) {
          values[id] = new byte[random.nextInt(80)];
          random.nextBytes(values[id]);
        }
        vector.setDictionary(dictionary(values));
        WritableColumnVector ids = vector.reserveDictionaryIds(4000);
        for (int row = 0; row < 4000; row++) {
          ids.putInt(row, random.nextInt(entries));
          expected.add(GenericRow.of((Object) values[ids.getInt(row)]));
        }
        sink.feed(4000, vector);
      }

      assertThat(sink.finish()).isEqualTo(binary(sink.type, expected));
    }
  }

  @Test
  void aLargeConstantAfterSmallOnesIsTakenInSmallSlices() throws IOException {
    try (Sink sink = new Sink(RowType.of(DataTypes.BYTES()), BATCH_BYTES);
        ConstantColumnVector vector =
            new ConstantColumnVector(0, sink.schema.apply(0).dataType())) {
      vector.setBinary(new byte[0]);
      sink.feed(4096, vector);
      vector.setBinary(new byte[20_000]);
      sink.feed(800, vector);

      assertThat(sink.finish()).hasSize(4896);
      assertThat(sink.allocator.getPeakMemoryAllocation()).isLessThan(4 * BATCH_BYTES);
    }
  }

  @Test
  void nullsOfAWideStructCountForWhatTheyTakeInColumns() throws IOException {
    RowType type =
        RowType.of(
            RowType.of(Collections.nCopies(200, DataTypes.BIGINT()).toArray(DataType[]::new)));
    for (Form form : Form.values()) {
      try (Sink sink = new Sink(type, BATCH_BYTES)) {
        feed(sink, form, Collections.nCopies(5000, new GenericRow(1)));

        assertThat(sink.finish()).hasSize(5000).allMatch(row -> row.isNullAt(0));
        assertThat(sink.allocator.getPeakMemoryAllocation()).isLessThan(3 * BATCH_BYTES);
      }
    }
  }

  @Test
  void narrowRowsFillABatchByTheirNumber() throws IOException {
    for (Form form : Form.values()) {
      try (Sink sink = new Sink(RowType.of(DataTypes.INT()), BATCH_BYTES)) {
        feed(sink, form, Collections.nCopies(40_000, GenericRow.of(1)));

        assertThat(sink.finish()).hasSize(40_000);
        assertThat(sink.mostRows).isLessThanOrEqualTo(BATCH_BYTES / BatchInput.MIN_ROW_BYTES);
      }
    }
  }

  @Test
  void anElementThatTheFileLacksIsNullPastItsVectorsEnd() throws IOException {
    RowType type = RowType.of(DataTypes.ARRAY(DataTypes.BIGINT()));
    try (Sink sink = new Sink(type, BATCH_BYTES);
        WritableColumnVector vector = OnHeapColumnVector.allocateColumns(1, sink.schema)[0]) {
      vector.arrayData().setAllNull();
      vector.putArray(0, 0, 5000);

      sink.feed(1, vector);

      assertThat(sink.finish())
          .isEqualTo(binary(type, List.of(GenericRow.of(new GenericArray(new Object[5000])))));
    }
  }

  private static ParquetDictionary dictionary(byte[]... values) throws IOException {
    BytesInput page =
        BytesInput.concat(
            Stream.of(values)
                .flatMap(
                    value -> Stream.of(BytesInput.fromInt(value.length), BytesInput.from(value)))
                .toList());
    return new ParquetDictionary(
        new PlainBinaryDictionary(new DictionaryPage(page, values.length, Encoding.PLAIN)), false);
  }

  private static void feed(Sink sink, Form form, List<GenericRow> rows) throws IOException {
    UnsafeProjection toBinary = UnsafeProjection.create(sink.schema);
    RowToColumnConverter toVectors = new RowToColumnConverter(sink.schema);
    WritableColumnVector[] vectors =
        form == Form.OFF_HEAP_VECTORS
            ? OffHeapColumnVector.allocateColumns(rows.size(), sink.schema)
            : OnHeapColumnVector.allocateColumns(rows.size(), sink.schema);
    try (ColumnarBatch batch = new ColumnarBatch(vectors)) {
      for (GenericRow row : rows) {
        InternalRow objects = SparkInternalRow.create(sink.type).replace(row);
        switch (form) {
          case OBJECT_ROWS -> sink.ingest.add(objects);
          case BINARY_ROWS -> sink.ingest.add(toBinary.apply(objects));
          case HEAP_VECTORS, OFF_HEAP_VECTORS -> {
            toVectors.convert(objects, vectors);
            batch.setNumRows(batch.numRows() + 1);
          }
        }
      }
      sink.feed(batch.numRows(), vectors);
    }
  }

  /** Spark keeps timestamps to the microsecond, so the rows are first cut to what it can hold. */
  private static GenericRow throughSpark(RowType type, GenericRow row) {
    InternalRow spark = SparkInternalRow.create(type).replace(row);
    var stock =
        new SparkInternalRowWrapper(SparkTypeUtils.fromPaimonRowType(type), type.getFieldCount())
            .replace(spark);
    try (BufferAllocator allocator = new RootAllocator();
        Batch batch = Batch.of(type.getFieldTypes(), allocator)) {
      PaimonValues.appendRow(batch.columns(), type, stock);
      return PaimonValues.row(batch.columns(), type, 0);
    }
  }

  private static List<BinaryRow> binary(RowType type, List<GenericRow> rows) {
    return rows.stream().map(row -> new InternalRowSerializer(type).toBinaryRow(row)).toList();
  }

  /** Keeps the rows of each flush. */
  private static final class Sink implements BatchInput, AutoCloseable {
    final BufferAllocator allocator = new RootAllocator();
    final RowType type;
    final StructType schema;
    final Ingest ingest;
    long mostRows;
    private final Batch batch;
    private final long batchBytes;
    private final List<GenericRow> rows = new ArrayList<>();

    Sink(RowType type, long batchBytes) {
      this.type = type;
      this.schema =
          CharVarcharUtils.replaceCharVarcharWithStringInSchema(
              SparkTypeUtils.fromPaimonRowType(type));
      this.batch = Batch.of(type.getFieldTypes(), allocator);
      this.batchBytes = batchBytes;
      this.ingest = new Ingest(type, this);
    }

    @Override
    public Batch input() {
      return batch;
    }

    @Override
    public long batchBytes() {
      return batchBytes;
    }

    @Override
    public void flush() {
      mostRows = Math.max(mostRows, batch.rows());
      for (int row = 0; row < batch.rows(); row++) {
        rows.add(PaimonValues.row(batch.columns(), type, row));
      }
      batch.reset(2 * batchBytes);
    }

    void feed(int count, ColumnVector... vectors) throws IOException {
      ColumnarBatch source = new ColumnarBatch(vectors, count);
      for (int from = 0; from < count; ) {
        from = ingest.add(source, from);
      }
    }

    List<BinaryRow> finish() {
      ingest.finish();
      flush();
      return binary(type, rows);
    }

    @Override
    public void close() {
      batch.close();
      allocator.close();
    }
  }
}
