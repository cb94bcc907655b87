package dev.spillway.tests.sink;

import static dev.spillway.tests.probes.FaultyFileSystem.Operation.AFTER_RENAME;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.CLOSE;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.CREATE;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.RENAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spillway.SpillwayException;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.Leftovers;
import dev.spillway.tests.probes.LoopbackRestCatalog;
import dev.spillway.tests.sink.Kill.Point;
import dev.spillway.tests.write.TableFiles;
import dev.spillway.tests.write.Twins;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code txnAppId} and {@code txnVersion}. Each write has one row, whose {@code p} tells it apart.
 */
class IdempotentWriteTest {
  private static final String COLUMNS = "(p INT, k INT, v INT) PARTITIONED BY (p)";
  private static final String SUM =
      "primary-key=p,k; merge-engine=aggregation; fields.v.aggregate-function=sum; ";

  private interface Way {
    void write(Dataset<Row> row, Map<String, String> txn) throws Exception;
  }

  private Lake lake;
  private String table;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
  }

  @AfterEach
  void heal() {
    FaultyFileSystem.heal();
  }

  @ParameterizedTest
  @CsvSource({"true, true", "false, false", "false, true"})
  void everyWayInWritesAVersionOnce(boolean columnar, boolean v2) throws Exception {
    lake.spark.conf().set("spark.spillway.write.enabled", columnar);
    lake.spark.conf().set(Twins.USE_V2_WRITE, v2);
    table = TestSpark.uniqueName("txn");
    List<Way> appends =
        List.of(
            (row, txn) -> v1(row, txn, "append").partitionBy("p").saveAsTable(table),
            (row, txn) -> row.writeTo(table).options(txn).append(),
            (row, txn) -> v1(row, txn, "append").insertInto(table),
            (row, txn) -> v1(row, txn, "append").save(lake.path(table)),
            (row, txn) -> row.writeTo(table).options(txn).overwritePartitions(),
            (row, txn) ->
                lake.sql(
                    "INSERT INTO %s WITH (txnAppId 'app', TXNVERSION '%s') VALUES (%s)"
                        .formatted(table, txn.get("txnVersion"), row.first().mkString(","))));
    List<Way> overwrites =
        List.of(
            (row, txn) -> row.writeTo(table).options(txn).overwrite(functions.lit(true)),
            (row, txn) -> v1(row, txn, "overwrite").save(lake.path(table)),
            (row, txn) -> v1(row, txn, "overwrite").saveAsTable(table),
            (row, txn) ->
                row.writeTo(table).options(txn).partitionedBy(functions.col("p")).replace());
    int version = 0;
    for (Way way : appends) {
      writeTwice(way, version++);
    }
    assertThat(lake.query("SELECT count(*), max(p) FROM " + table)).containsExactly("[6, 5]");
    for (Way way : overwrites) {
      writeTwice(way, version++);
    }
    assertThat(lake.rows(table)).containsExactly("[9, 1, 1]");
    assertThat(lake.isColumnar(table)).isEqualTo(columnar);
    assertThat(records()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bucket=1; deletion-vectors.enabled=true", "bucket=1; file.format=avro"})
  void aKillAtAnyStepThenExpiryAndOrphanRemovalForgetNothing(String layout) throws Exception {
    table = lake.create(COLUMNS, SUM + layout);
    List<Point> steps =
        List.of(
            new Point(CLOSE, "/bucket-"),
            new Point(AFTER_RENAME, "/consumer-spillway-txn-"),
            new Point(RENAME, Kill.SNAPSHOT),
            new Point(AFTER_RENAME, Kill.SNAPSHOT),
            new Point(CREATE, ".committed"),
            new Point(CLOSE, ".committed"));
    for (int version = 0; version < steps.size(); version++) {
      try (Kill kill = Kill.at(steps.get(version))) {
        int killed = version;
        catchThrowable(() -> append("app", killed));
        assertThat(kill.happened()).as("killed at %s", steps.get(version)).isTrue();
      }
      lake.sql("INSERT INTO " + table + " VALUES (-1, 1, 1)");
      Shop.forgetThePast(table);
      append("app", version);
    }
    Shop.forgetThePast(table);
    append("app", 5);
    append("app", 0);

    assertThat(lake.query("SELECT p, v FROM " + table))
        .containsExactly("[-1, 6]", "[0, 1]", "[1, 1]", "[2, 1]", "[3, 1]", "[4, 1]", "[5, 1]");
    assertThat(lake.snapshots(table)).as("nothing holds back expiry").hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bucket=-1", "file.format=avro", SUM + "bucket=-2"})
  void ofTwoRacingAttemptsOneCommits(String options) throws Exception {
    table = lake.create(COLUMNS, options);
    List<Point> points = List.of(new Point(CLOSE, "/manifest/"), new Point(RENAME, Kill.SNAPSHOT));
    for (int version = 0; version < points.size(); version++) {
      int raced = version;
      Kill.overtake(points.get(version), () -> append("app", raced));
      append("app", version);
    }
    Kill.overtake(points.get(1), () -> append("other", 2));
    append("app", 2);

    assertThat(lake.query("SELECT p, sum(v) FROM " + table + " GROUP BY p"))
        .containsExactly("[0, 1]", "[1, 1]", "[2, 2]");
    assertThat(TestSpark.table(table).consumerManager().listAllIds()).isEmpty();
  }

  @Test
  void aReplacementRefillsOnlyWhatItEmptiedItself() {
    table = lake.create(COLUMNS, "bucket=-1");
    append("app", 0);
    Kill.overtake(new Point(RENAME, Kill.SNAPSHOT), () -> replace(1));
    replace(1);
    assertThat(lake.rows(table)).containsExactly("[1, 1, 1]");

    Kill.overtake(
        new Point(CLOSE, "/bucket-"),
        () -> {
          replace(2);
          lake.sql("TRUNCATE TABLE " + table);
        });
    replace(2);
    assertThat(lake.rows(table)).isEmpty();
  }

  @Test
  void aStoppedWriteIsFinishedUnderTheBucketCountThatItsPartitionHas() {
    table = lake.create(COLUMNS, SUM + "bucket=2; deletion-vectors.enabled=true");
    try (Kill kill = Kill.at(new Point(AFTER_RENAME, Kill.SNAPSHOT))) {
      assertThatThrownBy(() -> append("app", 0)).hasStackTraceContaining("killed");
      assertThat(kill.happened()).isTrue();
    }
    lake.sql("ALTER TABLE " + table + " SET TBLPROPERTIES ('bucket'='4')");
    append("app", 0);
    append("app", 1);

    assertThat(lake.rows(table)).containsExactly("[0, 1, 1]", "[1, 1, 1]");
  }

  @Test
  void aRestCatalogAndItsBranchEachRememberTheirOwn() throws Exception {
    try (var rest = new LoopbackRestCatalog(TestSpark.warehouse())) {
      rest.serve(lake.spark, "rest");
      String name = TestSpark.uniqueName("txn");
      table = "rest.default." + name;
      lake.sql("CREATE TABLE " + table + " " + COLUMNS);
      append("app", 1);
      TestSpark.table(name).createBranch("b");
      for (String target : List.of(name, name + "$branch_b", name + "$branch_b")) {
        table = "lake.default.`" + target + "`";
        append("app", 1);
      }
      table = "rest.default." + name;
      append("app", 1);
      append("app", 2);

      assertThat(lake.rows(name)).containsExactly("[1, 1, 1]", "[2, 1, 1]");
      assertThat(lake.rows("`" + name + "$branch_b`")).containsExactly("[1, 1, 1]");
    }
  }

  @Test
  void aReplayedForeachBatchAddsNothing() throws Exception {
    table = lake.create(COLUMNS, "bucket=-1");
    String name = table;
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, id) -> batch.writeTo(name).options(txn("app", id)).append();
    lake.feed("{\"p\":0,\"k\":1,\"v\":1}");
    var query =
        lake.writer(lake.input("p INT, k INT, v INT"), table)
            .foreachBatch(write)
            .trigger(Trigger.AvailableNow());
    try (Kill kill = Kill.at(new Point(RENAME, "/commits/0"))) {
      assertThatThrownBy(() -> query.start().awaitTermination()).hasStackTraceContaining("killed");
      assertThat(kill.happened()).isTrue();
    }
    query.start().awaitTermination();

    assertThat(lake.rows(table)).containsExactly("[0, 1, 1]");
  }

  @Test
  void anIdIsOnlyTextAndAnEmptyWriteCounts() {
    table = lake.create(COLUMNS, "bucket=-1");
    List<String> ids = List.of("../../x", "a/b", "A/B", "%2F:*é", "x".repeat(1000));
    for (String id : ids) {
      v1(row(0).limit(0), txn(id, 1), "append").insertInto(table);
      append(id, 1);
    }

    assertThat(lake.rows(table)).isEmpty();
    assertThat(lake.snapshots(table)).hasSameSizeAs(ids);
    assertThat(records())
        .allMatch(
            file ->
                file.getPath()
                    .matches(".*/txn/[0-9a-f]{64}/v1-1-\\d-[0-9a-f-]{36}\\.(pending|committed)"));
  }

  @Test
  void aSkippedWriteLeavesTheSchemaAndAWrittenOneRefreshesTheCache() {
    table = lake.create(COLUMNS, "bucket=-1");
    Dataset<Row> cached = lake.spark.table(table).cache();
    assertThat(cached.count()).isZero();
    append("app", 1);
    assertThat(lake.spark.table(table).count()).isEqualTo(1);
    cached.unpersist();
    v1(row(1).withColumn("more", functions.lit(1)), txn("app", 1), "append")
        .option("write.merge-schema", true)
        .saveAsTable(table);

    assertThat(lake.rows(table)).containsExactly("[1, 1, 1]");
  }

  @Test
  void anUnknowableOutcomeOrAnUnknownRecordFails() throws Exception {
    table = lake.create(COLUMNS, "bucket=-1");
    try (Kill kill = Kill.at(new Point(AFTER_RENAME, Kill.SNAPSHOT))) {
      assertThatThrownBy(() -> append("app", 0)).hasStackTraceContaining("killed");
      assertThat(kill.happened()).isTrue();
    }
    var consumers = TestSpark.table(table).consumerManager();
    consumers.listAllIds().forEach(consumers::deleteConsumer);
    lake.sql("INSERT INTO " + table + " VALUES (-1, 1, 1)");
    Shop.forgetThePast(table);
    assertThatThrownBy(() -> append("app", 0))
        .hasMessageContaining("Cannot tell whether version 0");

    Path record = records().get(0).toPath();
    Files.move(record, Path.of(record.toString().replace(".pending", ".committed")));
    append("app", 0);
    Files.createFile(record.resolveSibling("v2-1"));
    assertThatThrownBy(() -> append("app", 1)).hasMessageContaining("a newer Spillway");
    assertThat(lake.snapshots(table))
        .singleElement()
        .matches(it -> it.commitKind() == CommitKind.APPEND);
    assertThat(lake.rows(table)).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({
    "app, , 'txnVersion' is missing",
    ", 1, 'txnAppId' is missing",
    "app, -1, a whole number from 0",
    "app, 1.5, a whole number from 0",
    "' ', 1, a text that is not empty"
  })
  void badOptionsWriteNothing(String id, String version, String message) {
    table = lake.create(COLUMNS, "bucket=-1");
    DataFrameWriter<Row> writer = row(0).write().format("paimon").mode("overwrite");
    if (id != null) {
      writer.option("txnAppId", id);
    }
    if (version != null) {
      writer.option("txnVersion", version);
    }
    String part = message.replace("'", "");
    assertThatThrownBy(() -> writer.saveAsTable(table))
        .isInstanceOf(SpillwayException.class)
        .matches(error -> error.getMessage().replace("'", "").contains(part));
    assertThat(lake.snapshots(table)).isEmpty();
  }

  /** The second time has another row, so that a repeated overwrite would show too. */
  private void writeTwice(Way way, int version) throws Exception {
    way.write(row(version), txn("app", version));
    int snapshots = lake.snapshots(table).size();
    way.write(row(100), txn("app", version));
    assertThat(lake.snapshots(table)).as("after version %d", version).hasSize(snapshots);
  }

  private void append(String id, int version) {
    v1(row(version), txn(id, version), "append").insertInto(table);
  }

  private void replace(int version) {
    row(version)
        .writeTo(table)
        .options(txn("app", version))
        .partitionedBy(functions.col("p"))
        .createOrReplace();
  }

  private Dataset<Row> row(int partition) {
    return lake.sql("SELECT * FROM VALUES (" + partition + ", 1, 1) AS t(p, k, v)");
  }

  private static DataFrameWriter<Row> v1(Dataset<Row> row, Map<String, String> txn, String mode) {
    return row.write().format("paimon").options(txn).mode(mode);
  }

  private static Map<String, String> txn(String id, long version) {
    return Map.of("txnAppId", id, "txnVersion", Long.toString(version));
  }

  private List<File> records() {
    return Leftovers.filesUnder(
        TableFiles.directory(TestSpark.table(table)).resolve("spillway/txn"));
  }
}
