package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.SharedData;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Values of every type reach the table as stock stores them, through each way that Spark can give
 * them.
 */
class ValuesTest {
  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5})
  void randomSchemasFromBatchesAndRows(int seed) throws Exception {
    RandomColumns random = new RandomColumns(seed);
    SparkSession spark = TestSpark.stock();
    spark.conf().set("spark.sql.codegen.wholeStage", "false");
    spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
    spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
    List<String> columns = new ArrayList<>(List.of("id", "int(id % 13) AS p"));
    columns.addAll(random.columns(5));
    Path source = dir.resolve("source");
    spark
        .range(0, 3000, 1, 1)
        .selectExpr(columns.toArray(String[]::new))
        .write()
        .parquet(source.toString());

    // Not the codec "none": stock cannot spill an append table with it.
    String layout =
        List.of(
                "TBLPROPERTIES (",
                "PARTITIONED BY (p) TBLPROPERTIES ('write-buffer-size'='256kb', ",
                "TBLPROPERTIES ('bucket'='3', 'bucket-key'='c13,c17', ")
            .get(seed % 3);
    Twins twins =
        Twins.create(
            "(%s) %s'spill-compression'='%s')"
                .formatted(
                    spark.read().parquet(source.toString()).schema().toDDL(),
                    layout,
                    random.pick(List.of("zstd", "lz4", "lzo"))));
    twins.set("spark.sql.columnVector.offheap.enabled", String.valueOf(seed == 1));
    twins.sql(
        "INSERT INTO $t SELECT * FROM parquet.`"
            + source
            + "`"
            + (seed < 3 ? "" : " WHERE id + p >= 0"));

    twins.assertSameAndColumnar();
    assertThat(duckDbRows(twins.spillwayTable()))
        .hasSize(3000)
        .isEqualTo(duckDbRows(twins.stockTable()));
    if (seed % 3 == 0) {
      assertThat(statistics(twins.spillwayTable())).isEqualTo(statistics(twins.stockTable()));
    }
  }

  @Test
  void parquetsOwnTestFiles() throws IOException {
    int ingested = 0;
    try (Stream<Path> files = Files.list(SharedData.folder("parquet-testing"))) {
      for (Path file :
          files.filter(path -> path.toString().endsWith(".parquet")).sorted().toList()) {
        String query = "SELECT * FROM parquet.`" + file + "`";
        if (stockCanIngest(query)) {
          Twins twins =
              new Twins(TestSpark.spillway())
                  .sql("CREATE TABLE $t AS " + query)
                  .assertSameAndColumnar();
          assertThat(statistics(twins.spillwayTable()))
              .as(file.toString())
              .isEqualTo(statistics(twins.stockTable()));
          ingested++;
        }
      }
    }
    assertThat(ingested).isGreaterThan(15);
  }

  @Test
  void emptyAndNullStayDistinct() {
    Twins twins = Twins.create("(k INT, a ARRAY<INT>, s STRUCT<x: INT>, n ARRAY<ARRAY<INT>>)");
    twins.sql(
        "INSERT INTO $t VALUES (1, array(), NULL, array(array(), NULL, array(NULL))),"
            + " (2, array(NULL), named_struct('x', NULL), array()), (3, NULL, named_struct('x', 1), NULL)");

    assertThat(twins.assertSameAndColumnar().query("SELECT * FROM $t"))
        .containsExactly(
            "[1, [], null, [[], null, [null]]]", "[2, [null], [null], []]", "[3, null, [1], null]");
  }

  @Test
  void pruningLosesNoRow() {
    Twins twins = Twins.create("(d DECIMAL(38,2), f DOUBLE)");
    twins
        .sql(
            "INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM VALUES (-1, double('NaN')), (1, double('-0.0')), (NULL, 2D)")
        .assertSameAndColumnar();

    for (String filter :
        List.of(
            "d = -1",
            "d = 1",
            "d < 0",
            "d > 0",
            "f > 5",
            "f = double('NaN')",
            "f = double('-0.0')",
            "f < 1")) {
      assertThat(twins.query("SELECT * FROM $t WHERE " + filter)).as(filter).hasSize(1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTC", "Asia/Shanghai"})
  void oldTimesAndPaddedText(String zone) {
    Twins twins =
        Twins.create("(z TIMESTAMP, n TIMESTAMP_NTZ, d DATE, c CHAR(4))")
            .set("spark.sql.session.timeZone", zone);
    twins.set("spark.sql.datetime.java8API.enabled", "true");
    twins.sql(
        "INSERT INTO $t VALUES (TIMESTAMP '1900-01-01 00:00:00', TIMESTAMP_NTZ '1900-01-01 00:00:00', DATE '1582-10-10', 'a'),"
            + " (TIMESTAMP '1000-01-01 00:00:00.000001', TIMESTAMP_NTZ '0001-01-01 00:00:00', DATE '0001-01-01', 'abcd')");

    assertThat(twins.assertSameAndColumnar().query("SELECT string(n), string(d), c FROM $t"))
        .hasSize(2);
  }

  @Test
  void aMillisecondKeyFromTheJavaApiIsUpsertedInItsBucket() throws Exception {
    Twins twins = new Twins(TestSpark.spillway());
    var catalog =
        ((SparkCatalog) twins.stockSession().sessionState().catalogManager().catalog("paimon"))
            .paimonCatalog();
    Schema schema =
        Schema.newBuilder()
            .column("k", DataTypes.TIMESTAMP(3))
            .column("v", DataTypes.INT())
            .column("nanos", DataTypes.TIMESTAMP(9))
            .primaryKey("k")
            .option("bucket", "16")
            .build();
    for (String name : List.of(twins.stockName(), twins.spillwayName())) {
      catalog.createTable(Identifier.create("default", name), schema, false);
      BatchWriteBuilder builder = TestSpark.table(name).newBatchWriteBuilder();
      try (BatchTableWrite write = builder.newWrite();
          BatchTableCommit commit = builder.newCommit()) {
        for (int i = -10; i < 10; i++) {
          write.write(GenericRow.of(Timestamp.fromEpochMillis(i), 0, null));
        }
        commit.commit(write.prepareCommit());
      }
    }

    twins.sql(
        "INSERT INTO $t SELECT CAST(timestamp_millis(id) AS TIMESTAMP_NTZ), 1, CAST(timestamp_micros(id * 1001) AS TIMESTAMP_NTZ) FROM range(-10, 10)");

    assertThat(twins.assertSameAndColumnar().query("SELECT v, count(*) FROM $t GROUP BY v"))
        .containsExactly("[1, 20]");
  }

  @Test
  void aValueLargerThanTheBufferIsWritten() {
    String name = TestSpark.uniqueName("large");
    SparkSession spark = TestSpark.spillway();
    spark.conf().set("spark.spillway.write.strict", "true");
    spark.sql(
        "CREATE TABLE "
            + name
            + " (k BIGINT, v STRING) TBLPROPERTIES ('primary-key'='k', 'bucket'='16', 'write-buffer-size'='1mb')");
    spark.sql(
        "INSERT INTO "
            + name
            + " SELECT id, repeat('ab', if(id % 50 = 7, 4000000, 1)) FROM range(200)");

    assertThat(Twins.rows(spark, "SELECT length(v), count(*) FROM " + name + " GROUP BY 1"))
        .containsExactly("[2, 196]", "[8000000, 4]");
  }

  private static boolean stockCanIngest(String query) {
    SparkSession stock = TestSpark.stock();
    String name = TestSpark.uniqueName("probe");
    try {
      stock.sql("CREATE TABLE " + name + " AS " + query);
      return !stock.table(name).collectAsList().isEmpty();
    } catch (Exception e) {
      return false;
    }
  }

  private static List<Object> statistics(FileStoreTable table) {
    return TableFiles.live(table).stream().<Object>map(entry -> entry.file().valueStats()).toList();
  }

  /** The table's files as an independent reader sees them. */
  private static List<String> duckDbRows(FileStoreTable table) throws SQLException {
    String files = TableFiles.directory(table) + "/**/*.parquet";
    List<String> rows = new ArrayList<>();
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = duckDb.createStatement();
        ResultSet result =
            statement.executeQuery(
                "SELECT t::VARCHAR FROM read_parquet('"
                    + files
                    + "', hive_partitioning = false) t ORDER BY id")) {
      while (result.next()) {
        rows.add(result.getString(1));
      }
    }
    return rows;
  }
}
