package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.Replica;
import dev.spillway.tests.write.TableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ScanMode;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Flink and Spillway share tables. */
class FlinkIT {
  private static final String ROWS = "SELECT concat(CAST(k AS STRING), ' ', v) FROM ";

  @TempDir static Path directory;
  private static Flink flink;

  private final SparkSession spark = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("shared");
  private final Map<Integer, String> expected = new HashMap<>();

  @BeforeAll
  static void startFlink() throws IOException {
    flink = new Flink(directory, "batch");
  }

  @AfterAll
  static void stopFlink() {
    flink.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'bucket'='2'",
        "'dynamic-bucket.target-row-num'='40'",
        "'bucket'='2', 'deletion-vectors.enabled'='true'",
        "'bucket'='1', 'deletion-vectors.enabled'='true', 'file-index.bitmap.columns'='v', 'file-index.bloom-filter.columns'='k'"
      })
  void theyTakeTurnsWritingCompactingAndReading(String options) throws Exception {
    create(options);
    spillwayUpserts(0, 100, "a");
    flinkUpserts(50, 150, "b");
    long compacted = latestSnapshot();
    spark.sql("CALL sys.compact(table => '%s')".formatted(table));
    assertWrittenBySpillway(compacted);
    spillwayUpserts(120, 200, "c");
    spark.sql("DELETE FROM %s WHERE k %% 10 = 0".formatted(table));
    expected.keySet().removeIf(key -> key % 10 == 0);
    assertBothRead();

    flink.sql("CALL sys.compact(`table` => 'default.%s')".formatted(table));
    flinkUpserts(180, 220, "d");
    spillwayUpserts(0, 230, 7, "e");
    assertBothRead();
    assertThat(flink.sql(ROWS + table + " WHERE v = 'e'")).hasSize(33);

    var replica = new Replica();
    changes()
        .option("scan.snapshot-id", 1)
        .table(table)
        .writeStream()
        .trigger(Trigger.AvailableNow())
        .foreachBatch(replica)
        .start()
        .awaitTermination();
    replica.requireEqualTo(spark.table(table));
  }

  @ParameterizedTest
  @ValueSource(strings = {"'bucket'='2'", "'deletion-vectors.enabled'='true'"})
  void theFeedFollowsAStreamingJob(String options) throws Exception {
    create(options);
    var replica = new Replica();
    StreamingQuery feed = changes().table(table).writeStream().foreachBatch(replica).start();
    try {
      try (var streaming = new Flink(directory, "streaming")) {
        streaming.sql(
            """
            CREATE TEMPORARY TABLE random_rows (k INT, v STRING) WITH ('connector'='datagen',
              'rows-per-second'='200', 'fields.k.min'='0', 'fields.k.max'='99', 'fields.v.length'='4')""");
        streaming.sql("INSERT INTO " + table + " SELECT * FROM random_rows");
        await()
            .atMost(Duration.ofMinutes(3))
            .until(() -> latestSnapshot() >= 20 && feed.recentProgress().length > 2);
      }
      // The first call may end on a poll that began before the last commit.
      feed.processAllAvailable();
      feed.processAllAvailable();
    } finally {
      feed.stop();
    }
    spark.catalog().refreshTable(table);
    assertThat(spark.table(table).count()).isPositive();
    replica.requireEqualTo(spark.table(table));
  }

  @Test
  void flinkReadsTheLookupChangelogThatSpillwayStored() throws Exception {
    spark.conf().set("spark.spillway.write.strict", true);
    spark.sql(
        "CREATE TABLE %s (k INT, v STRING) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'changelog-producer'='lookup')"
            .formatted(table));
    spillwayUpserts(0, 2, "a");
    spillwayUpserts(1, 3, "b");
    spark.sql("DELETE FROM %s WHERE k = 0".formatted(table));

    FileStoreTable files = TestSpark.table(table);
    assertThat(files.store().newScan().withKind(ScanMode.CHANGELOG).plan().files())
        .isNotEmpty()
        .allMatch(file -> TableFiles.isSpillways(files, file));
    assertThat(
            flink.sql(
                "SELECT concat(rowkind, CAST(k AS STRING), v) FROM `%s$audit_log` /*+ OPTIONS('incremental-between'='1,%d', 'incremental-between-scan-mode'='changelog') */"
                    .formatted(table, latestSnapshot())))
        .containsExactlyInAnyOrder("+I0a", "+I1a", "-U1a", "+U1b", "+I2b", "-D0a");
  }

  private void create(String options) {
    spark.conf().set("spark.spillway.write.strict", true);
    spark.sql(
        "CREATE TABLE %s (k INT, v STRING) TBLPROPERTIES ('primary-key'='k', 'changelog-producer'='on-read', %s)"
            .formatted(table, options));
  }

  private DataStreamReader changes() {
    return spark.readStream().option("read.changelog", true);
  }

  private void spillwayUpserts(int from, int to, String value) {
    spillwayUpserts(from, to, 1, value);
  }

  private void spillwayUpserts(int from, int to, int step, String value) {
    long before = latestSnapshot();
    spark.sql(
        "INSERT INTO %s SELECT int(id), '%s' FROM range(%d, %d, %d)"
            .formatted(table, value, from, to, step));
    IntStream.iterate(from, key -> key < to, key -> key + step)
        .forEach(key -> expected.put(key, value));
    assertWrittenBySpillway(before);
  }

  private void flinkUpserts(int from, int to, String value) throws IOException {
    flink.sql(
        "INSERT INTO %s VALUES %s"
            .formatted(
                table,
                IntStream.range(from, to)
                    .mapToObj(key -> "(%d, '%s')".formatted(key, value))
                    .collect(Collectors.joining(", "))));
    IntStream.range(from, to).forEach(key -> expected.put(key, value));
  }

  private void assertWrittenBySpillway(long afterSnapshot) {
    FileStoreTable files = TestSpark.table(table);
    assertThat(TableFiles.writtenAfter(files, afterSnapshot))
        .allMatch(file -> TableFiles.isSpillways(files, file));
  }

  private void assertBothRead() throws IOException {
    List<String> rows =
        expected.entrySet().stream().map(row -> row.getKey() + " " + row.getValue()).toList();
    assertThat(flink.sql(ROWS + table)).containsExactlyInAnyOrderElementsOf(rows);
    assertThat(spark.sql(ROWS + table).as(Encoders.STRING()).collectAsList())
        .containsExactlyInAnyOrderElementsOf(rows);
  }

  private long latestSnapshot() {
    return Objects.requireNonNullElse(
        TestSpark.table(table).snapshotManager().latestSnapshotId(), 0L);
  }
}
