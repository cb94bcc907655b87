package dev.spillway.tests.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.spark.SpillwayGenericCatalog;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.write.Twins;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A sink, or {@code save(path)}, whose input says what to do with each row. */
class ApplyChangesTest {
  private static final String KEYED = "primary-key=k; bucket=2";

  private Lake lake;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
  }

  /** Two customers swap addresses, then one passes an address on: all in one micro-batch. */
  @ParameterizedTest
  @CsvSource({
    "readChangeFeed, bucket=3, true",
    "read.changelog, bucket=-1, true",
    "read.changelog, bucket=3; file.format=avro, false",
    "readChangeFeed, bucket=-2; file.format=avro, false"
  })
  void aReplicaWithAnotherKeyGetsEachKeysChangesInOrder(
      String spelling, String layout, boolean columnar) throws Exception {
    String source =
        lake.create(
            "(id INT, mail STRING)", "primary-key=id; bucket=4; changelog-producer=on-read");
    String replica = lake.create("(mail STRING, id BIGINT)", "primary-key=mail; " + layout);
    Dataset<Row> changes = lake.spark.readStream().option(spelling, true).table(source);
    lake.sql("INSERT INTO " + source + " SELECT id, concat('m', id) FROM range(20)");
    lake.pipe(changes, replica);
    lake.sql("INSERT INTO " + source + " SELECT id, concat('m', 19 - id) FROM range(20)");
    lake.sql("DELETE FROM " + source + " WHERE id < 10");
    lake.sql("INSERT INTO " + source + " SELECT id + 5, concat('m', id) FROM range(15, 20)");
    StreamingQuery query =
        lake.writer(changes, replica).trigger(Trigger.AvailableNow()).start(lake.path(replica));
    query.awaitTermination();

    assertThat(lake.rows(replica))
        .hasSize(15)
        .isEqualTo(lake.query("SELECT mail, id FROM " + source));
    assertThat(lake.isColumnar(replica)).isEqualTo(columnar);
    assertThat(query.lastProgress().sink().numOutputRows())
        .isEqualTo(query.lastProgress().numInputRows())
        .isEqualTo(40 + 10 + 5);
  }

  @ParameterizedTest
  @CsvSource({"true, false", "true, true", "false, false"})
  void saveAppliesByNameWithCastsAndDefaults(boolean columnar, boolean v2) {
    lake.spark.conf().set("spark.spillway.write.enabled", columnar);
    lake.spark.conf().set(Twins.USE_V2_WRITE, v2);
    String table =
        lake.create("(k BIGINT, `a.b` VARCHAR(3), note STRING, d INT NOT NULL DEFAULT 7)", KEYED);
    String changes =
        """
        SELECT * FROM VALUES ('insert', 'new', 1, 3), ('delete', 'old', 1, 3), ('insert', 'old', 1, 1),
          ('delete', 'x', 2, 2), ('update_postimage', 'x', 2, 1)
        AS t(_Change_Type, `A.b`, k, _commit_version) DISTRIBUTE BY `A.b`""";
    save(changes).save(lake.path(table));
    save("SELECT * FROM VALUES ('+I', 3), ('-D', 3), ('-D', 4), ('+I', 4) AS t(rowkind, k)", 1)
        .save(lake.path(table));

    assertThat(lake.rows(table)).containsExactly("[1, 'new', null, 7]", "[4, null, null, 7]");
    assertThat(lake.isColumnar(table)).isEqualTo(columnar);
  }

  @ParameterizedTest
  @CsvSource({"on-read", "lookup"})
  void aSourcesOwnVersionColumnIsNotTakenForTheOrder(String producer) throws Exception {
    String source =
        lake.create("(k INT, _commit_version BIGINT)", KEYED + "; changelog-producer=" + producer);
    String replica = lake.create("(k INT)", KEYED);
    Dataset<Row> changes = lake.spark.readStream().table("`" + source + "$audit_log`");
    lake.sql("INSERT INTO " + source + " VALUES (0, 1)");
    assertThatThrownBy(() -> lake.pipe(changes, replica))
        .hasMessageContaining("a stored column of the source");

    lake.pipe(changes.drop("_commit_version"), replica);
    lake.sql("INSERT INTO " + source + " VALUES (1, 5)");
    lake.sql("DELETE FROM " + source + " WHERE k = 1");
    lake.pipe(changes.drop("_commit_version"), replica);
    assertThat(lake.rows(replica)).containsExactly("[0]");
  }

  @Test
  void aTableThatHasTheColumnStoresIt() {
    String table = lake.create("(_change_type STRING, k INT)", KEYED);
    save("SELECT 'delete' AS _change_type, 1 AS k").save(lake.path(table));

    assertThat(lake.rows(table)).containsExactly("['delete', 1]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bucket=-1                                        | has no primary key
          primary-key=k; merge-engine=first-row            | first-row engine cannot
          primary-key=k; merge-engine=partial-update       | remove-record-on-delete
          primary-key=k; partition=v; file.format=avro     | lacks a partition column
          primary-key=k; rowkind.field=s                   | rowkind.field
          primary-key=k; merge-engine=aggregation; fields.s.aggregate-function=max | fields.s.ignore-retract
          primary-key=k; merge-engine=partial-update; fields.v.sequence-group=s; fields.s.aggregate-function=listagg | listagg
          """)
  void aTableThatCannotRetractIsRefusedBeforeAnything(String options, String message)
      throws Exception {
    String table = lake.create("(k INT, v INT, s STRING)", options);
    Dataset<Row> stream = lake.input("k INT, _change_type STRING");

    assertThatThrownBy(() -> lake.pipe(stream, table))
        .isInstanceOf(SpillwayException.class)
        .hasMessageContaining(message);
    assertThatThrownBy(
            () ->
                save("SELECT '+I' AS rowkind, 1 AS k, 1 AS more")
                    .option("write.merge-schema", true)
                    .save(lake.path(table)))
        .hasMessageContaining(message);
    assertThat(lake.snapshots(table)).isEmpty();
    assertThat(TestSpark.table(table).schema().id()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          '+I' AS rowkind, 1 AS k, 1 AS more                | [more], which the table lacks
          '+I' AS rowkind, 1 AS v                           | lacks [k] of the primary key
          'upsert' AS _change_type, 1 AS k                  | has upsert in the column '_change_type'
          string(null) AS rowkind, 1 AS k                   | has null in the column 'rowkind'
          '+I' AS rowkind, 1 AS k, null AS _commit_version  | Cannot order a change
          """)
  void badInputWritesNothing(String columns, String message) {
    String table = lake.create("(k INT, v INT)", KEYED);

    assertThatThrownBy(() -> save("SELECT " + columns).save(lake.path(table)))
        .hasMessageContaining(message);
    assertThat(lake.snapshots(table)).isEmpty();
  }

  @Test
  void ignoringRetractionsIsARemedy() {
    String table =
        lake.create(
            "(k INT, high INT, total INT)",
            KEYED
                + "; merge-engine=aggregation; fields.high.aggregate-function=max"
                + "; fields.high.ignore-retract=true; fields.total.aggregate-function=sum");
    save(
            "SELECT *, 1 AS k, high AS total FROM VALUES ('+I', 5), ('-U', 5), ('+U', 3) AS t(rowkind, high)",
            1)
        .save(lake.path(table));

    assertThat(lake.rows(table)).containsExactly("[1, 5, 3]");
  }

  @Test
  void anAddedColumnReachesTheReplicaAcrossARestart() throws Exception {
    lake.spark
        .conf()
        .set("spark.sql.catalog.cached", lake.spark.conf().get("spark.sql.catalog.lake"));
    lake.spark.conf().set("spark.sql.catalog.cached.warehouse", "faulty:" + TestSpark.warehouse());
    String source = lake.create("(k INT, s STRUCT<a: INT>)", KEYED);
    String replica = lake.create("(k INT, s STRUCT<a: INT>)", KEYED);
    lake.sql("INSERT INTO " + source + " VALUES (1, struct(1))");
    StreamingQuery first = replicate(source, "cached.default." + replica);
    first.processAllAvailable();
    lake.sql("ALTER TABLE " + source + " ADD COLUMNS (note STRING FIRST, s.b INT)");
    lake.sql("INSERT INTO " + source + " VALUES ('kept', 2, struct(2, 2))");
    assertThatThrownBy(first::processAllAvailable).hasMessageContaining("restart the query");
    StreamingQuery second = replicate(source, "cached.default." + replica);
    second.processAllAvailable();
    second.stop();

    assertThat(Twins.rows(lake.spark, "SELECT k, s.b, note FROM cached.default." + replica))
        .containsExactly("[1, null, null]", "[2, 2, 'kept']");
    assertThat(TestSpark.table(replica).rowType().getFieldNames())
        .containsExactly("k", "s", "note");
    assertThat(lake.isColumnar(replica)).isTrue();
  }

  @Test
  void twoRunningStreamsShareAWideTable() throws Exception {
    String wide =
        lake.create(
            "(k BIGINT, a BIGINT, a_version BIGINT, b BIGINT, b_version BIGINT)",
            KEYED
                + "; merge-engine=partial-update; num-sorted-run.compaction-trigger=2"
                + "; fields.a_version.sequence-group=a; fields.b_version.sequence-group=b"
                + "; commit.max-retries=20");
    List<String> sources = new ArrayList<>();
    List<DataStreamWriter<Row>> writers = new ArrayList<>();
    for (String column : List.of("a", "b")) {
      String source = lake.create("(k BIGINT, " + column + " BIGINT)", KEYED);
      for (int round = 0; round < 3; round++) {
        lake.sql("INSERT INTO %s SELECT id, %d FROM range(%d, 9)".formatted(source, round, round));
      }
      lake.sql("DELETE FROM " + source + " WHERE k % " + (2 + sources.size()) + " = 0");
      sources.add(source);
      Dataset<Row> changes =
          lake.spark
              .readStream()
              .option("readChangeFeed", true)
              .option("startingVersion", 1)
              .option("maxFilesPerTrigger", 1)
              .table(source)
              .selectExpr("*", "_commit_version AS " + column + "_version");
      writers.add(lake.writer(changes, column).trigger(Trigger.AvailableNow()));
    }
    StreamingQuery first = writers.get(0).toTable(wide);
    writers.get(1).toTable(wide).awaitTermination();
    first.awaitTermination();

    assertThat(lake.query("SELECT k, a, b FROM " + wide + " WHERE coalesce(a, b) IS NOT NULL"))
        .isEqualTo(
            lake.query("SELECT * FROM " + String.join(" FULL JOIN ", sources) + " USING (k)"));
  }

  @Test
  void everyTypeAndOddNameReachesAReplica() throws Exception {
    String columns =
        """
        (`k.1` CHAR(3), `a``b` MAP<STRING, ARRAY<STRUCT<`x y`: DECIMAL(20,2)>>>, t TIMESTAMP,
         n TIMESTAMP_NTZ, c0 BINARY, d DATE DEFAULT '2020-01-01')""";
    String source = lake.create(columns, "primary-key=k.1; bucket=1");
    String replica = lake.create(columns, "primary-key=k.1; bucket=2");
    for (int round = 0; round < 2; round++) {
      lake.sql(
          """
          INSERT INTO %s SELECT 'a', map('m', array(struct(1.5), null)), timestamp_micros(%d),
            timestamp_ntz'1500-01-01 00:00:00', x'ff00', date'1400-01-01'"""
              .formatted(source, round));
      lake.pipe(lake.changesOf(source), replica);
    }

    assertThat(lake.rows(replica)).hasSize(1).isEqualTo(lake.rows(source));
    assertThat(lake.isColumnar(replica)).isTrue();
  }

  @Test
  void theGenericCatalogTakesToTableInUpdateMode() throws Exception {
    String table = lake.create("(k INT, total BIGINT)", KEYED);
    SparkSession generic = TestSpark.spillway();
    generic.conf().set("spark.sql.catalog.spark_catalog", SpillwayGenericCatalog.class.getName());
    generic
        .conf()
        .set("spark.sql.catalog.spark_catalog.warehouse", TestSpark.warehouse().toString());
    generic.conf().set("spark.sql.shuffle.partitions", 1);
    generic.conf().set("fs.faulty.impl", lake.spark.conf().get("fs.faulty.impl"));
    String source = lake.create("(k INT, v INT)", "bucket=-1");
    lake.sql("INSERT INTO " + source + " VALUES (1, 2), (1, 3)");
    SparkSession.setActiveSession(generic);
    Dataset<Row> totals = generic.readStream().table(source).groupBy("k").sum("v");
    lake.writer(totals, table)
        .outputMode("update")
        .trigger(Trigger.AvailableNow())
        .toTable("spark_catalog.default." + table)
        .awaitTermination();

    assertThat(lake.rows(table)).containsExactly("[1, 5]");
  }

  private StreamingQuery replicate(String source, String replica) throws Exception {
    Dataset<Row> changes =
        lake.spark
            .readStream()
            .option("readChangeFeed", true)
            .option("changelog-on-read.on-added-column", "stop")
            .table(source);
    return lake.writer(changes, replica).option("write.merge-schema", true).toTable(replica);
  }

  private DataFrameWriter<Row> save(String query) {
    return lake.sql(query).write().format("paimon").mode("append");
  }

  private DataFrameWriter<Row> save(String query, int partitions) {
    return lake.sql(query).coalesce(partitions).write().format("paimon").mode("append");
  }
}
