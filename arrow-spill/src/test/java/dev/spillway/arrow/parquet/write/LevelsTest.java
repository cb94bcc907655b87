package dev.spillway.arrow.parquet.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.PaimonValues;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Levels are shown as repetition/definition, one pair for each entry. */
class LevelsTest {
  private final BufferAllocator allocator = new RootAllocator();
  private final EncoderScratch scratch =
      new EncoderScratch(ParquetSettings.of(new CoreOptions(Map.of()), "zstd"), List.of());

  @AfterEach
  void close() {
    scratch.close();
    allocator.close();
  }

  @Test
  void aFlatColumnOnlyMarksItsNulls() throws IOException {
    assertThat(levels(DataTypes.INT(), 1, 2, null, 3)).isEqualTo("0/1 0/1 0/0 0/1");
    assertThat(levels(DataTypes.INT().notNull(), 1, 2)).isEqualTo("0/0 0/0");
  }

  @Test
  void aNullListAnEmptyListAndANullElementDiffer() throws IOException {
    assertThat(levels(DataTypes.ARRAY(DataTypes.INT()), null, list(), list(null, 1), list(2)))
        .isEqualTo("0/0 0/1 0/2 1/3 0/3");
  }

  @Test
  void anInnerListRepeatsAtItsOwnLevel() throws IOException {
    DataType type = DataTypes.ARRAY(DataTypes.ARRAY(DataTypes.INT().notNull()));

    assertThat(levels(type, list(list(1, 2), null, list(), list(3)), list(), list(list(4, 5))))
        .isEqualTo("0/4 2/4 1/2 1/3 1/4 0/1 0/4 2/4");
  }

  @Test
  void aNullStructHidesItsRequiredField() throws IOException {
    DataType type = DataTypes.ARRAY(DataTypes.ROW(DataTypes.INT().notNull()));

    assertThat(levels(type, list(null, GenericRow.of(1)))).isEqualTo("0/2 1/3");
  }

  @Test
  void aMapsKeysAreRequired() throws IOException {
    DataType type = DataTypes.MAP(DataTypes.INT(), DataTypes.INT());

    assertThat(levels(type, null, new GenericMap(Map.of()), new GenericMap(Map.of(1, 1, 2, 2))))
        .isEqualTo("0/0 0/1 0/2 1/2");
  }

  @Test
  void aNullInARequiredFieldIsRefused() {
    DataType type = DataTypes.ROW(DataTypes.INT().notNull());

    assertThatThrownBy(() -> levels(type, GenericRow.of(1), new GenericRow(1)))
        .isInstanceOf(SpillwayException.class)
        .hasMessageContaining("Cannot write null to f0.f0");
  }

  @Test
  void levelsWithoutValuesStillEndAPage() throws IOException {
    RowType type = RowType.of(DataTypes.ARRAY(DataTypes.ROW(DataTypes.INT(), DataTypes.STRING())));
    Object[] structs = IntStream.range(0, 1000).mapToObj(i -> new GenericRow(2)).toArray();
    try (Batch batch = Batch.of(type.getFieldTypes(), allocator)) {
      for (int row = 0; row < 500; row++) {
        PaimonValues.appendRow(batch.columns(), type, GenericRow.of(list(structs)));
      }
      ParquetFile file = new ParquetEncoder(type, scratch).open(OutputStream.nullOutputStream());
      file.write(batch, 0, 100);
      assertThat(file.bufferedBytes()).as("levels count toward the row group").isEqualTo(400_000);
      for (int i = 0; i < 10; i++) {
        file.write(batch, 0, batch.rows());
      }

      // Ten million entries, in two bytes each if they were all kept.
      assertThat(file.retainedBytes() + scratch.retainedBytes()).isLessThan(6 << 20);
      assertThat(file.finish().getBlocks().get(0).getColumns())
          .allSatisfy(chunk -> assertThat(chunk.getValueCount()).isEqualTo(5_100_000));
    }
  }

  private static GenericArray list(Object... elements) {
    return new GenericArray(elements);
  }

  /** Those of the first leaf. Rows are shredded in two ranges, as a page's are. */
  private String levels(DataType column, Object... values) throws IOException {
    RowType type = RowType.of(column);
    ColumnDescriptor leaf =
        ParquetSchemaConverter.convertToParquetMessageType(type).getColumns().get(0);
    PageLevels repetitions = new PageLevels(leaf.getMaxRepetitionLevel(), 0);
    PageLevels definitions =
        new PageLevels(leaf.getMaxDefinitionLevel(), leaf.getMaxDefinitionLevel());
    try (Batch batch = Batch.of(type.getFieldTypes(), allocator)) {
      for (Object value : values) {
        PaimonValues.append(batch.column(0), column, value);
      }
      LeafPath path = LeafPath.of(type).get(0);
      scratch.shredder.shred(path, batch.column(0), 0, 1, repetitions, definitions);
      scratch.shredder.shred(path, batch.column(0), 1, values.length, repetitions, definitions);
    }
    int[] repeated = decode(repetitions, leaf.getMaxRepetitionLevel());
    int[] defined = decode(definitions, leaf.getMaxDefinitionLevel());
    assertThat(repeated).hasSameSizeAs(defined);
    return IntStream.range(0, defined.length)
        .mapToObj(i -> repeated[i] + "/" + defined[i])
        .collect(Collectors.joining(" "));
  }

  private int[] decode(PageLevels levels, int max) throws IOException {
    int count = levels.count();
    GrowableBytes page = new GrowableBytes();
    levels.flush(page, scratch);
    if (max == 0) {
      assertThat(page.size()).isZero();
      return new int[count];
    }
    assertThat(GrowableBytes.intAt(page.array(), 0)).isEqualTo(page.size() - 4);
    return RunLengthHybridTest.decode(
        new ByteArrayInputStream(page.array(), 4, page.size() - 4),
        RunLengthHybrid.bitWidth(max),
        count);
  }
}
