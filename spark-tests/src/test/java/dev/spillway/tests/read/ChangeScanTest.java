package dev.spillway.tests.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a scan of changes gives Spark besides its rows: batches, statistics and input bytes. */
class ChangeScanTest {
  private static final int ROWS = 3000;

  /** Stored inserts, then diffs of more than a batch, then stored inserts again. */
  private static SqlTable history(String properties) {
    SqlTable table =
        SqlTable.create("(k INT, s STRING, a ARRAY<STRUCT<d: DECIMAL(20, 2)>>)", properties);
    String rows = "INSERT INTO $t SELECT id, nullif(concat('s', id), 's7'), array(struct(id / 4))";
    table.sql(
        rows + " FROM range(0, " + ROWS + ", 1, 1)",
        "UPDATE $t SET s = 'new' WHERE k % 2 = 0",
        "DELETE FROM $t WHERE k % 5 = 0",
        rows + " FROM range(-9, 0, 1, 1)");
    return table;
  }

  private static final SqlTable KEYED = history("'primary-key'='k', 'bucket'='1'");

  private static SparkPlan scanOf(Dataset<Row> query) {
    return query.queryExecution().executedPlan().collectLeaves().head();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'primary-key'='k', 'bucket'='1'",
        "'primary-key'='k', 'bucket'='1', 'file.format'='orc'",
        "'deletion-vectors.enabled'='true'"
      })
  void batchesHoldWhatRowsDo(String properties) {
    SqlTable table = history(properties);
    for (String spelling : List.of("readChangeFeed", "read.changelog")) {
      table.spark.conf().set("spark.spillway.scan.enabled", true);
      var read = table.spark.read().option(spelling, true).option("startingVersion", 1);
      Dataset<Row> batches = read.table(table.name);
      table.spark.conf().set("spark.spillway.scan.enabled", false);
      Dataset<Row> rows = read.table(table.name);

      assertThat(scanOf(batches).supportsColumnar()).isTrue();
      assertThat(scanOf(rows).supportsColumnar()).isFalse();
      assertThat(batches.collectAsList())
          .hasSize(ROWS + ROWS + ROWS / 5 + 9)
          .isEqualTo(rows.collectAsList());
    }
  }

  @Test
  void statisticsLetSparkBroadcastASmallChange() {
    for (int version = 1; version <= 4; version++) {
      Dataset<Row> changes =
          KEYED.sql("SELECT * FROM paimon_changes('$t', %d, %1$d)".formatted(version));
      long estimate = changes.queryExecution().optimizedPlan().stats().rowCount().get().longValue();
      assertThat(estimate).isBetween(changes.count(), 2 * changes.count());
    }
    SqlTable session = new SqlTable(TestSpark.spillway());
    session.spark.conf().set("spark.sql.autoBroadcastJoinThreshold", "10k");
    String join = "SELECT * FROM range(100000) JOIN paimon_changes('%s', %d) ON id = k";
    assertThat(session.sql(join.formatted(KEYED.name, 4)).queryExecution().sparkPlan().toString())
        .contains("BroadcastHashJoin");
    assertThat(session.sql(join.formatted(KEYED.name, 1)).queryExecution().sparkPlan().toString())
        .doesNotContain("Broadcast");
  }

  @Test
  void tasksReportTheBytesThatTheyRead() throws Exception {
    long firstFile =
        KEYED
            .sql("SELECT max_by(file_size_in_bytes, record_count) FROM `$t$files`")
            .first()
            .getLong(0);
    AtomicLong read = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd task) {
            read.addAndGet(task.taskMetrics().inputMetrics().bytesRead());
          }
        };
    var context = KEYED.spark.sparkContext();
    context.listenerBus().waitUntilEmpty();
    context.addSparkListener(listener);
    try {
      for (int version = 1; version <= 2; version++) {
        Dataset<Row> changes =
            KEYED.sql("SELECT * FROM paimon_changes('$t', %d, %1$d)".formatted(version));
        changes.collectAsList();
        context.listenerBus().waitUntilEmpty();
        assertThat(read.getAndSet(0))
            .isEqualTo(scanOf(changes).metrics().apply("inputBytes").value())
            .isBetween(firstFile / 2, 4 * firstFile);
      }
    } finally {
      context.removeSparkListener(listener);
    }
  }

  @Test
  void aQueryGetsItsOwnColumnsOfTheSameChanges() {
    Map<String, Long> widths = new HashMap<>();
    for (String columns : List.of("*", "k", "_change_type")) {
      Dataset<Row> changes = KEYED.sql("SELECT " + columns + " FROM paimon_changes('$t', 1)");
      assertThat(changes.collectAsList()).hasSize(ROWS + ROWS + ROWS / 5 + 9);
      widths.put(columns, (long) scanOf(changes).output().size());
    }
    assertThat(widths).isEqualTo(Map.of("*", 6L, "k", 4L, "_change_type", 3L));
  }
}
