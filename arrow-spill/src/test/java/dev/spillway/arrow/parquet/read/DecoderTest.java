package dev.spillway.arrow.parquet.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.column.Batch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.format.parquet.ParquetUtil;
import org.apache.paimon.format.parquet.writer.ParquetRowDataBuilder;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.shade.org.apache.parquet.column.Encoding;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.paimon.shade.org.apache.parquet.io.LocalOutputFile;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The decoder gives back what parquet-java wrote, in every encoding and with any rows left out. */
class DecoderTest {
  private static final int VARIANTS = 8;

  @TempDir Path dir;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("spillway.seeds", 2 * VARIANTS));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void anyTypeEncodingAndChoiceOfRows(int seed) throws IOException {
    RandomData random = new RandomData(seed);
    List<DataType> types = new ArrayList<>(List.of(DataTypes.ARRAY(random.type(2))));
    IntStream.range(0, 7).forEach(i -> types.add(random.type(i % 4)));
    types.add(random.pick(List.of(DataTypes.VARIANT(), DataTypes.BOOLEAN())));
    SampleFile file = sample(types, random.pick(List.of(1, 900, 9000)), seed, random);

    int count = file.rows().size();
    assertGives(file, file.read(List.of(), null), IntStream.range(0, count));
    for (int gap : List.of(2, 40, 6000)) {
      BitSet wanted = new BitSet();
      for (int row = random.below(gap); row < count; row += 1 + random.below(gap)) {
        int end = Math.min(count, row + random.pick(List.of(1, 1, 9)));
        wanted.set(row, end);
        row = end - 1;
      }
      assertGives(file, file.read(List.of(), wanted), wanted.stream());
    }
  }

  @Test
  void theVariantsCoverEveryEncoding() throws IOException {
    Set<Encoding> seen = EnumSet.noneOf(Encoding.class);
    for (int variant = 0; variant < VARIANTS; variant++) {
      SampleFile file = sample(RandomData.PRIMITIVES, 300, variant, new RandomData(variant));
      assertGives(file, file.read(List.of(), null), IntStream.range(0, 300));
      var path = new org.apache.paimon.fs.Path(file.path().toString());
      long size = file.path().toFile().length();
      try (var reader =
          ParquetUtil.getParquetReader(LocalFileIO.create(), path, size, new Options())) {
        reader
            .getRowGroups()
            .get(0)
            .getColumns()
            .forEach(chunk -> seen.addAll(chunk.getEncodings()));
      }
    }
    // parquet-java writes this one only inside DELTA_BYTE_ARRAY. OtherWritersTest has a file of it.
    assertThat(EnumSet.complementOf(EnumSet.copyOf(seen)))
        .containsExactly(Encoding.DELTA_LENGTH_BYTE_ARRAY);
  }

  /** So few rows pass that the filter never rests, and the result is exact. */
  @ParameterizedTest
  @MethodSource("seeds")
  void aFilterKeepsTheRowsThatPassAndNoOthers(int seed) throws IOException {
    RandomData random = new RandomData(seed);
    // Paimon's own test, the oracle here, tells the two zeros apart. ScanFiltersTest has floats.
    List<DataType> types =
        RandomData.PRIMITIVES.stream()
            .filter(type -> !type.is(DataTypeFamily.APPROXIMATE_NUMERIC))
            .filter(type -> !type.equals(DataTypes.TIMESTAMP(9)))
            .toList();
    SampleFile file = sample(types, 500, seed, random);
    for (int i = 0; i < 25; i++) {
      Predicate filter = filter(file, random, random.below(3));
      assertThat(file.read(List.of(filter), null).keySet())
          .as(filter.toString())
          .containsExactlyElementsOf(
              IntStream.range(0, 500)
                  .filter(row -> filter.test(file.rows().get(row)))
                  .boxed()
                  .toList());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void aBatchIsBoundedByBytesAtAnyDepth(int variant) throws IOException {
    BinaryString large = BinaryString.fromString("x".repeat(200_000));
    RowType type =
        typeOf(List.of(DataTypes.STRING(), DataTypes.ARRAY(DataTypes.ARRAY(DataTypes.STRING()))));
    GenericArray inner = new GenericArray(new Object[] {large, null});
    List<GenericRow> rows =
        IntStream.range(0, 150)
            .mapToObj(
                i ->
                    GenericRow.of(
                        i < 100 ? null : large,
                        new GenericArray(new Object[] {i < 50 ? null : inner})))
            .toList();
    SampleFile file =
        SampleFile.write(
            dir.resolve("large"),
            type,
            rows,
            variant,
            CompressionCodecName.ZSTD,
            new RandomData(0));

    int count = 0;
    try (RootAllocator allocator = new RootAllocator();
        ParquetBatches batches = file.open(List.of(), null, allocator).orElseThrow()) {
      for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
        assertThat(batch.bytes()).isLessThan(9 << 20);
        count += batch.rows();
      }
    }
    assertThat(count).isEqualTo(150);
  }

  @Test
  void aRowMayBeLongerThanAnyWindow() throws IOException {
    List<GenericRow> rows =
        IntStream.of(3, 10_000, 0, 4093, 4096, 1)
            .mapToObj(size -> GenericRow.of(new GenericArray(IntStream.range(0, size).toArray())))
            .toList();
    RowType type = typeOf(List.of(DataTypes.ARRAY(DataTypes.INT())));
    SampleFile file =
        SampleFile.write(
            dir.resolve("long"), type, rows, 0, CompressionCodecName.ZSTD, new RandomData(1));
    for (int rowBits = 1; rowBits < 64; rowBits++) {
      BitSet wanted = BitSet.valueOf(new long[] {rowBits});
      assertGives(file, file.read(List.of(), wanted), wanted.stream());
    }
  }

  /** The pages are overwritten, so a read that gets as far as them fails. */
  @Test
  void aBloomFilterRulesOutARowGroupWithoutItsPages() throws IOException {
    RowType type = typeOf(List.of(DataTypes.INT()));
    Path path = dir.resolve("bloom");
    try (var writer =
        new ParquetRowDataBuilder(new LocalOutputFile(path), type)
            .withPageWriteChecksumEnabled(true)
            .withDictionaryEncoding(false)
            .withBloomFilterEnabled("c0", true)
            .withBloomFilterNDV("c0", 5000)
            .build()) {
      for (int even = 0; even < 1000; even += 2) {
        writer.write(GenericRow.of(even));
      }
    }
    byte[] bytes = Files.readAllBytes(path);
    Arrays.fill(bytes, 100, 200, (byte) -1);
    var file = new SampleFile(Files.write(path, bytes), type, List.of());
    PredicateBuilder on = new PredicateBuilder(type);

    assertThat(file.read(List.of(on.equal(0, 501)), null)).isEmpty();
    assertThatThrownBy(() -> file.read(List.of(on.equal(0, 500)), null))
        .hasMessageContaining("checksum");
  }

  static RowType typeOf(List<DataType> types) {
    return new RowType(
        IntStream.range(0, types.size())
            .mapToObj(i -> new DataField(i, "c" + i, types.get(i)))
            .toList());
  }

  private SampleFile sample(List<DataType> types, int count, int seed, RandomData random)
      throws IOException {
    RowType type = typeOf(types);
    CompressionCodecName codec = SampleFile.CODECS.get(seed % SampleFile.CODECS.size());
    return SampleFile.write(
        dir.resolve("sample" + seed), type, random.rows(type, count), seed, codec, random);
  }

  private static void assertGives(SampleFile file, Map<Integer, String> found, IntStream wanted) {
    assertThat(List.copyOf(found.keySet())).isEqualTo(wanted.boxed().toList());
    found.forEach((position, text) -> assertThat(text).isEqualTo(file.text(position)));
  }

  private static Predicate filter(SampleFile file, RandomData random, int depth) {
    if (depth > 0) {
      Predicate left = filter(file, random, depth - 1);
      Predicate right = filter(file, random, depth - 1);
      return random.below(2) == 0
          ? PredicateBuilder.and(left, right)
          : PredicateBuilder.or(left, right);
    }
    PredicateBuilder on = new PredicateBuilder(file.type());
    int column = random.below(file.type().getFieldCount());
    DataType type = file.type().getTypeAt(column);
    List<Object> values = new ArrayList<>();
    while (values.size() < 25) {
      Object stored = random.pick(file.rows()).getField(column);
      values.add(stored == null || random.below(4) == 0 ? random.value(type.notNull()) : stored);
    }
    Object value = values.get(0);
    boolean isText = value instanceof BinaryString text && text.getSizeInBytes() > 0;
    return switch (random.below(13)) {
      case 0 -> on.lessThan(column, value);
      case 1 -> on.lessOrEqual(column, value);
      case 2 -> on.greaterThan(column, value);
      case 3 -> on.greaterOrEqual(column, value);
      case 4 -> on.notEqual(column, value);
      case 5 -> on.in(column, values);
      case 6 -> on.notIn(column, values);
      case 7 -> on.isNotNull(column);
      case 8 -> type.is(DataTypeRoot.DECIMAL) ? on.equal(column, value) : on.isNull(column);
      case 9 -> isText ? on.startsWith(column, value) : on.equal(column, value);
      case 10 -> isText ? on.endsWith(column, value) : on.equal(column, value);
      case 11 -> isText ? on.contains(column, value) : on.equal(column, value);
      default -> on.equal(column, value);
    };
  }
}
