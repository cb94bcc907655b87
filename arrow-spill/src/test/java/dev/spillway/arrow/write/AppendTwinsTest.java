package dev.spillway.arrow.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.SizeStatistics;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Random append tables, written by stock Paimon and by the columnar writer. */
class AppendTwinsTest {
  private static final int SEEDS = Integer.getInteger("spillway.seeds", 30);

  @TempDir Path dir;

  static IntStream seeds() {
    return IntStream.range(0, SEEDS);
  }

  static List<DataType> primitives() {
    return RandomData.PRIMITIVES;
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void oneFileHasStocksRowsSchemaStatisticsAndIndexes(int seed) throws Exception {
    RandomData random = new RandomData(seed);
    Schema.Builder schema = columns(random);
    schema.option("parquet.page.row.count.limit", random.pick(List.of("100", "1000", "20000")));
    schema.option("parquet.dictionary.page.size", random.pick(List.of("200", "5000", "1048576")));
    schema.option(
        "file.compression", random.pick(List.of("zstd", "zstd", "snappy", "gzip", "none")));
    schema.option(
        "metadata.stats-mode", random.pick(List.of("full", "truncate(16)", "counts", "none")));
    schema.option("write-buffer-size", random.pick(List.of("256kb", "256mb")));
    TestTable stock = new TestTable(dir, schema.build());
    TestTable ours = new TestTable(dir, schema.build());
    List<GenericRow> rows =
        random.rows(stock.table.rowType(), random.pick(List.of(1, 7, 600, 5000)));

    stock.writeStock(rows);
    ours.write(rows);

    assertThat(ours.rows()).isEqualTo(stock.rows());
    assertThat(ours.manifests()).isEqualTo(stock.manifests());
    assertThat(footer(ours)).isEqualTo(footer(stock));
    try (ParquetFileReader file = ours.open(ours.files().get(0))) {
      assertThat(file.getFileMetaData().getKeyValueMetaData()).containsKey("spillway.version");
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void manySlotsKeepStocksPlacementAndArrivalOrder(int seed) throws Exception {
    RandomData random = new RandomData(-seed - 1);
    Schema.Builder schema =
        columns(random)
            .column("p", DataTypes.INT())
            .column("b", random.pick(RandomData.PRIMITIVES));
    schema
        .partitionKeys("p")
        .option("bucket", "3")
        .option("bucket-key", "b")
        .option("write-only", "true");
    TestTable stock =
        new TestTable(dir, schema.option("write-max-writers-to-spill", "1000").build());
    String openFiles = List.of("1", "4", "100").get(seed % 3);
    String buffer = List.of("32kb", "100kb", "256mb").get(seed / 3 % 3);
    schema.option("write-max-writers-to-spill", openFiles);
    schema.option("write-buffer-size", buffer).option("page-size", "1kb");
    schema.option("spill-compression", random.pick(List.of("zstd", "lz4", "lzo", "none")));
    schema.option("local-sort.max-num-file-handles", random.pick(List.of("3", "5", "128")));
    schema.option("write-buffer-spill.max-disk-size", random.pick(List.of("60kb", "1gb", "1gb")));
    schema.option("parquet.page.size", random.pick(List.of("300", "1048576")));
    schema.option("file.block-size", random.pick(List.of("4kb", "128mb")));
    schema.option("target-file-row-num", random.pick(List.of("450", "1000000")));
    TestTable ours = new TestTable(dir, schema.build());

    for (int commit = 0; commit < 2; commit++) {
      List<GenericRow> rows = random.rows(stock.table.rowType(), 3000);
      int partition = stock.table.rowType().getFieldIndex("p");
      // Partitions appear gradually, so that some files are open before the transition.
      for (int i = 0; i < rows.size(); i++) {
        int value = random.below(1 + i / 800);
        rows.get(i).setField(partition, value == 2 ? null : value);
      }
      stock.writeStock(rows);
      long spills = ours.write(rows).spillCount();
      if (openFiles.equals("100") || buffer.equals("256mb")) {
        assertThat(spills).isZero();
      } else if (openFiles.equals("1") && buffer.equals("32kb")) {
        assertThat(spills).isPositive();
      }
    }

    assertThat(ours.rows()).isEqualTo(stock.rows());
  }

  @ParameterizedTest
  @MethodSource("primitives")
  void eachTypeGivesStocksBuckets(DataType type) throws Exception {
    Schema schema =
        Schema.newBuilder()
            .column("a", type)
            .column("b", type.notNull())
            .option("bucket", "7")
            .option("bucket-key", "b,a")
            .build();
    TestTable stock = new TestTable(dir, schema);
    TestTable ours = new TestTable(dir, schema);
    RandomData random = new RandomData(1);
    List<GenericRow> rows =
        Stream.generate(() -> GenericRow.of(random.value(type), random.value(type.notNull())))
            .limit(300)
            .toList();

    stock.writeStock(rows);
    ours.write(rows);

    assertThat(ours.rows()).isEqualTo(stock.rows());
    assertThat(ours.manifests()).isEqualTo(stock.manifests());
  }

  @ParameterizedTest
  @CsvSource({"default,INT", "default,BIGINT", "mod,INT", "mod,BIGINT", "hive,INT", "hive,BIGINT"})
  void eachBucketFunctionGivesStocksBuckets(String function, String typeName) throws Exception {
    DataType type = (typeName.equals("INT") ? DataTypes.INT() : DataTypes.BIGINT()).notNull();
    Schema schema =
        Schema.newBuilder()
            .column("k", type)
            .option("bucket", "5")
            .option("bucket-key", "k")
            .option("bucket-function.type", function)
            .build();
    TestTable stock = new TestTable(dir, schema);
    TestTable ours = new TestTable(dir, schema);
    RandomData random = new RandomData(2);
    List<GenericRow> rows =
        Stream.generate(() -> GenericRow.of(random.value(type))).limit(300).toList();

    stock.writeStock(rows);
    ours.write(rows);

    assertThat(ours.rows()).hasSize(5).isEqualTo(stock.rows());
  }

  @Test
  void filesAreNoLargerThanStocks() throws Exception {
    Schema schema =
        Schema.newBuilder()
            .column("unique", DataTypes.BIGINT())
            .column("few", DataTypes.INT())
            .column("many", DataTypes.STRING())
            .build();
    TestTable stock = new TestTable(dir, schema);
    TestTable ours = new TestTable(dir, schema);
    RandomData random = new RandomData(3);
    List<GenericRow> rows =
        LongStream.range(0, 100_000)
            .mapToObj(
                i ->
                    GenericRow.of(
                        i,
                        random.below(1000),
                        BinaryString.fromString("name-" + random.below(20_000))))
            .toList();

    stock.writeStock(rows);

    assertThat(ours.write(rows).bytes())
        .isLessThan(stock.files().get(0).file().fileSize() * 103 / 100);
  }

  private static Schema.Builder columns(RandomData random) {
    Schema.Builder schema = Schema.newBuilder();
    for (int i = 0; i < 6; i++) {
      schema.column("c" + i, random.type(3));
    }
    return schema;
  }

  /** The schema, and each chunk's statistics, level counts and page index. */
  private static List<String> footer(TestTable table) throws IOException {
    List<String> lines = new ArrayList<>();
    for (ManifestEntry entry : table.files()) {
      try (ParquetFileReader file = table.open(entry)) {
        lines.add(file.getFileMetaData().getSchema().toString());
        for (ColumnChunkMetaData chunk : file.getRowGroups().get(0).getColumns()) {
          SizeStatistics sizes = chunk.getSizeStatistics();
          lines.add(
              chunk.getPath()
                  + " "
                  + chunk.getCodec()
                  + " "
                  + chunk.getValueCount()
                  + " "
                  + chunk.getStatistics());
          lines.add(
              sizes.getUnencodedByteArrayDataBytes()
                  + " "
                  + sizes.getRepetitionLevelHistogram()
                  + sizes.getDefinitionLevelHistogram());
          lines.add(
              file.readOffsetIndex(chunk).getPageCount() + " pages " + file.readColumnIndex(chunk));
        }
      }
    }
    return lines;
  }
}
