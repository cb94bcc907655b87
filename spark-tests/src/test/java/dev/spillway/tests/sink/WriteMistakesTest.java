package dev.spillway.tests.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes that look right, and that Paimon would take to mean something else. */
class WriteMistakesTest {
  private Lake lake;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2 AS b; 1 AS A; array(named_struct('x', 3, 'y', 4)) AS s | [1, 2, 3]
          1 AS a; 2 AS b; array(named_struct('y', 4, 'x', 3)) AS s | [1, 2, 3]
          1 AS a; 2 AS other; array(struct(3, 4)) AS s             | [1, 2, 3]
          2 AS b; 1 AS other; array(struct(3, 4)) AS s             | 'b' is in another place
          """)
  void noValueLandsUnderAnotherColumnsName(String columns, String outcome) throws Throwable {
    String table = lake.create("(a INT, b INT, s ARRAY<STRUCT<x: INT, y: INT>>)", "bucket=-1");
    lake.feed("{}");
    List<ThrowingCallable> writes =
        List.of(
            () ->
                lake.writer(lake.input("k INT").selectExpr(columns.split("; ", -1)), table)
                    .trigger(Trigger.AvailableNow())
                    .start(lake.path(table))
                    .awaitTermination(),
            () ->
                lake.sql("SELECT " + columns.replace(';', ','))
                    .write()
                    .format("paimon")
                    .mode("append")
                    .option("txnAppId", "job")
                    .option("txnVersion", 1)
                    .save(lake.path(table)));
    for (ThrowingCallable write : writes) {
      if (outcome.startsWith("[")) {
        write.call();
      } else {
        assertThatThrownBy(write).hasMessageContaining(outcome);
      }
    }
    assertThat(lake.query("SELECT a, b, s[0].x FROM " + table))
        .isEqualTo(outcome.startsWith("[") ? List.of(outcome, outcome) : List.of());
  }

  @ParameterizedTest
  @CsvSource({
    "txn_app_id, txnAppId",
    "txn-version, txnVersion",
    "txnAppIds, txnAppId",
    "transactionVersion, txnVersion",
    "spark.spillway.write.txnAppId, txnAppId"
  })
  void aNearMissOfAnOptionIsRefusedOnEveryWayIn(String key, String intended) throws Exception {
    String table = lake.create("(k INT)", "bucket=-1");
    String absent = TestSpark.uniqueName("absent");
    Dataset<Row> rows = lake.sql("SELECT 1 AS k");
    lake.feed("{\"k\":1}");
    List<ThrowingCallable> writes =
        List.of(
            () -> rows.writeTo(table).option(key, 1).append(),
            () -> rows.writeTo(table).option(key, 1).overwritePartitions(),
            () -> rows.writeTo(table).option(key, 1).replace(),
            () -> rows.writeTo(absent).option(key, 1).create(),
            () -> rows.write().option(key, 1).insertInto(table),
            () -> rows.write().format("paimon").mode("append").option(key, 1).saveAsTable(table),
            () ->
                rows.write().format("paimon").mode("append").option(key, 1).save(lake.path(table)),
            () -> lake.sql("INSERT INTO %s WITH (`%s` 1) VALUES (1)".formatted(table, key)),
            () ->
                lake.writer(lake.input("k INT"), table)
                    .option(key, 1)
                    .trigger(Trigger.AvailableNow())
                    .toTable(table)
                    .awaitTermination());
    for (ThrowingCallable write : writes) {
      assertThatThrownBy(write, "way %d", writes.indexOf(write))
          .hasMessageContaining("Use '" + intended + "'");
    }
    assertThat(lake.snapshots(table)).isEmpty();
    assertThat(lake.spark.catalog().tableExists(absent)).isFalse();
  }
}
