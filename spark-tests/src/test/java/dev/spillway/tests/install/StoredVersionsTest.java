package dev.spillway.tests.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.Leftovers;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Resumes what each released version left behind: a table, a log of its changes, and the checkpoint
 * of the stream between them, stopped after Paimon's commit of a batch and before Spark's. Later
 * versions also have a table of idempotent writes, and tables that record what they hold.
 */
class StoredVersionsTest {
  private static final File FIXTURES = Path.of("src/test/fixtures").toAbsolutePath().toFile();

  private final SparkSession spark = TestSpark.spillway();
  @TempDir Path directory;

  static List<String> versions() {
    return List.of(FIXTURES.list());
  }

  @BeforeEach
  void useDirectoryAsWarehouse() {
    spark.conf().set("spark.spillway.write.strict", true);
    spark.conf().set("spark.sql.catalog.stored", SparkCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.stored.warehouse", directory.toString());
    spark.conf().set("spark.sql.catalog.stored.cache-enabled", false);
    spark.sql("USE stored.default");
  }

  @ParameterizedTest
  @MethodSource("versions")
  void resumesWithNoGapAndNoDuplicate(String version) throws Exception {
    FileUtils.copyDirectory(new File(FIXTURES, version), directory.toFile());

    spark.sql("INSERT INTO source VALUES (2, 'resumed'), (4, 'new')");
    copyChanges();

    assertThat(rowsOf("source")).containsExactlyInAnyOrder("1 two", "2 resumed", "4 new");
    assertThat(rowsOf("log"))
        .containsExactlyInAnyOrder(
            "+I 1 one",
            "+I 2 one",
            "+I 3 one",
            "-U 1 one",
            "+U 1 two",
            "-D 3 one",
            "-U 2 one",
            "+U 2 resumed",
            "+I 4 new");
  }

  /** The first fixture is older than such writes. */
  static List<String> versionsWithIdempotentWrites() {
    return versions().stream().filter(version -> !version.equals("0.1.0")).toList();
  }

  @ParameterizedTest
  @MethodSource("versionsWithIdempotentWrites")
  void remembersIdempotentWrites(String version) throws Exception {
    FileUtils.copyDirectory(new File(FIXTURES, version), directory.toFile());

    for (String app : List.of("finished", "stopped")) {
      writeOnce(app, 7);
      writeOnce(app, 8);
    }

    assertThat(rowsOf("once"))
        .containsExactlyInAnyOrder("finished 7", "stopped 7", "finished 8", "stopped 8");
    assertThat(directory.resolve("default.db/once/consumer")).isEmptyDirectory();
  }

  static List<String> versionsWithSourceRecords() {
    return versions().stream().filter(version -> !version.startsWith("0.1.")).toList();
  }

  /** Both tables' own snapshots have expired, and the stream's checkpoint is gone. */
  @ParameterizedTest
  @MethodSource("versionsWithSourceRecords")
  void knowsWhatItsTargetsHold(String version) throws Exception {
    FileUtils.copyDirectory(new File(FIXTURES, version), directory.toFile());
    countValues();
    applyEvents("(1, 'insert', 7), (2, 'insert', 8), (3, 'insert', 9)");

    assertThat(rowsOf("counts")).containsExactlyInAnyOrder("one 1", "two 1");
    assertThat(rowsOf("events")).containsExactlyInAnyOrder("1 10", "3 9");
  }

  @Test
  @EnabledIfSystemProperty(named = "spillway.newFixture", matches = ".+")
  void storeThisVersion() throws Exception {
    File fixture = new File(FIXTURES, System.getProperty("spillway.newFixture"));
    assertThat(fixture).doesNotExist();
    spark.sql(
        """
        CREATE TABLE source (k INT, v STRING)
        TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'changelog-producer'='on-read')""");
    spark.sql("CREATE TABLE log (kind STRING, k INT, v STRING)");
    spark.sql("INSERT INTO source VALUES (1, 'one'), (2, 'one'), (3, 'one')");
    copyChanges();
    spark.sql("INSERT INTO source VALUES (1, 'two')");
    copyChanges();
    Files.delete(directory.resolve("checkpoint/commits/1"));
    storeSourceRecords();
    spark.sql("DELETE FROM source WHERE k = 3");
    storeIdempotentWrites();

    for (File file : Leftovers.filesUnder(directory)) {
      assertThat(Files.readString(file.toPath(), StandardCharsets.ISO_8859_1))
          .as("%s must work in any directory", file)
          .doesNotContain(directory.toString());
    }
    FileUtils.copyDirectory(directory.toFile(), fixture, file -> !file.getName().endsWith(".crc"));
  }

  private void storeSourceRecords() throws Exception {
    spark.sql(
        """
        CREATE TABLE counts (v STRING, n INT) TBLPROPERTIES ('primary-key'='v', 'bucket'='1',
          'merge-engine'='aggregation', 'fields.n.aggregate-function'='sum')""");
    spark.sql("CREATE TABLE events (k INT, v INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1')");
    countValues();
    FileUtils.deleteDirectory(directory.resolve("counting").toFile());
    applyEvents("(1, 'insert', 10), (2, 'delete', 11)");
    for (String table : List.of("counts", "events")) {
      spark.sql("CALL sys.compact(table => '" + table + "')");
      spark.sql(
          "CALL sys.expire_snapshots(table => '" + table + "', retain_max => 1, retain_min => 1)");
      assertThat(directory.resolve("default.db/" + table + "/snapshot/snapshot-1")).doesNotExist();
    }
  }

  private void countValues() throws Exception {
    spark
        .readStream()
        .option("readChangeFeed", true)
        .table("source")
        .selectExpr("v", "1 AS n")
        .writeStream()
        .format("paimon")
        .option("checkpointLocation", directory.resolve("counting").toString())
        .trigger(Trigger.AvailableNow())
        .start(directory.resolve("default.db/counts").toString())
        .awaitTermination();
  }

  private void applyEvents(String values) {
    spark
        .sql(
            "SELECT *, _commit_version AS v FROM VALUES "
                + values
                + " AS t(k, _change_type, _commit_version)")
        .write()
        .format("paimon")
        .mode("append")
        .save(directory.resolve("default.db/events").toString());
  }

  /** The second application stops just after its snapshot, with its record still pending. */
  private void storeIdempotentWrites() {
    spark.sql("CREATE TABLE once (app STRING, version INT)");
    writeOnce("finished", 7);
    FaultyFileSystem.mount(spark, FaultyFileSystem.class, directory);
    FaultyFileSystem.install(
        (operation, path) -> {
          if (path.endsWith(".committed")) {
            throw new IOException("stopped");
          }
        });
    try {
      writeOnce("stopped", 7);
    } finally {
      FaultyFileSystem.heal();
    }
  }

  private void writeOnce(String app, int version) {
    spark
        .sql("SELECT :app, :version", Map.<String, Object>of("app", app, "version", version))
        .write()
        .option("txnAppId", app)
        .option("txnVersion", version)
        .insertInto("once");
  }

  private void copyChanges() throws Exception {
    spark
        .readStream()
        .option("read.changelog", true)
        .option("consumer-id", "log")
        .table("source")
        .withColumnRenamed("rowkind", "kind")
        .writeStream()
        .format("paimon")
        .option("checkpointLocation", directory.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(directory.resolve("default.db/log").toString())
        .awaitTermination();
  }

  private List<String> rowsOf(String table) {
    return spark.table(table).collectAsList().stream().map((Row row) -> row.mkString(" ")).toList();
  }
}
