package dev.spillway.tests.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.write.TableFiles;
import java.nio.file.Path;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The table's columns change under a running sink, or under a statement. */
class SinkDdlTest {
  private static final String COLUMNS = "k INT, s STRUCT<a: INT>";
  private static final String COMPACTING =
      "primary-key=k; bucket=1; num-sorted-run.compaction-trigger=2; compaction.max-size-amplification-percent=1";

  private Lake lake;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
  }

  @AfterEach
  void stop() throws Exception {
    for (StreamingQuery query : lake.spark.streams().active()) {
      query.stop();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          parquet | ADD COLUMN note INT FIRST | 7, 9, struct(9) | note
          avro    | ADD COLUMN note INT       | 9, struct(9), 7 | note
          parquet | ADD COLUMN s.b INT        | 9, struct(9, 7) | s.b
          """)
  void theSinksCompactionKeepsAValueInANewColumn(
      String format, String change, String row, String column) throws Exception {
    String table = lake.create("(" + COLUMNS + ")", COMPACTING + "; file.format=" + format);
    StreamingQuery query = start(table);
    lake.sql("ALTER TABLE " + table + " " + change);
    lake.sql("INSERT INTO " + table + " VALUES (" + row + ")");
    long inserted = lake.snapshots(table).size();
    send(query, 2);
    send(query, 3);

    assertThat(lake.query("SELECT k, s.a, " + column + " FROM " + table))
        .containsExactly("[1, 1, null]", "[2, 2, null]", "[3, 3, null]", "[9, 9, 7]");
    assertThat(lake.snapshots(table).stream().skip(inserted).map(Snapshot::commitKind))
        .contains(CommitKind.COMPACT);
  }

  @Test
  void columnsFollowARenameAndADropAndARestartFindsThemByName() throws Exception {
    String table = lake.create("(" + COLUMNS + ")", "primary-key=k; bucket=1");
    StreamingQuery query = start(table);
    lake.sql("ALTER TABLE " + table + " RENAME COLUMN s TO old");
    lake.sql("ALTER TABLE " + table + " ADD COLUMN s STRUCT<a: INT>");
    send(query, 2);
    assertThat(lake.query("SELECT k, old.a, s.a FROM " + table + " WHERE k = 2"))
        .containsExactly("[2, 2, null]");
    lake.sql("ALTER TABLE " + table + " DROP COLUMN old");
    lake.sql("ALTER TABLE " + table + " ADD COLUMN note INT FIRST");
    send(query, 3);
    query.stop();
    send(lake.writer(lake.input(COLUMNS), table).start(lake.path(table)), 4);

    assertThat(lake.query("SELECT k, s.a FROM " + table))
        .containsExactly("[1, null]", "[2, null]", "[3, null]", "[4, 4]");
    assertThat(lake.isColumnar(table)).isTrue();
  }

  @Test
  void aRunningSinkTakesNewOptionsButKeepsItsBucketCount() throws Exception {
    String table = lake.create("(" + COLUMNS + ")", "primary-key=k; bucket=1");
    StreamingQuery query = start(table);
    lake.sql("ALTER TABLE " + table + " SET TBLPROPERTIES ('bucket'='7', 'data-file.prefix'='n-')");
    send(query, 1);

    assertThat(lake.rows(table)).hasSize(1);
    assertThat(TableFiles.writtenAfter(TestSpark.table(table), 1))
        .singleElement()
        .matches(file -> file.totalBuckets() == 1 && file.fileName().startsWith("n-"));
  }

  @Test
  void aRescaleStopsARunningSinkBeforeAKeyShowsTwice() throws Exception {
    String table = lake.create("(" + COLUMNS + ")", "primary-key=k; bucket=1");
    StreamingQuery query = start(table);
    lake.sql("ALTER TABLE " + table + " SET TBLPROPERTIES ('bucket'='7')");
    lake.sql("INSERT OVERWRITE " + table + " SELECT id, struct(0) FROM range(1, 4)");
    assertThatThrownBy(() -> send(query, 2)).hasMessageContaining("bucket");
    send(lake.writer(lake.input(COLUMNS), table).start(lake.path(table)), 3);
    assertThat(lake.query("SELECT k, s.a FROM " + table))
        .containsExactly("[1, 0]", "[2, 2]", "[3, 3]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "(k INT, j INT) | j",
        "(j INT, s STRUCT<a: INT>) | j",
        "(k INT, other STRUCT<a: INT>) | k"
      })
  void aTableReplacedWithOtherColumnsStopsTheQuery(String columns, String key) throws Exception {
    String table = lake.create("(" + COLUMNS + ")", "primary-key=k; bucket=1");
    StreamingQuery query = start(table);
    lake.sql(
        "REPLACE TABLE %s %s TBLPROPERTIES ('primary-key'='%s', 'bucket'='1')"
            .formatted(table, columns, key));

    assertThatThrownBy(() -> send(query, 2)).hasMessageContaining("it was replaced");
    assertThat(lake.rows(table)).isEmpty();
  }

  @Test
  void aStatementWithACachedTableKeepsItToo() {
    String table = lake.create("(k INT, v INT)", COMPACTING);
    SparkSession stale = TestSpark.spillway();
    stale.conf().set("spark.sql.catalog.paimon.cache-enabled", true);
    stale.sql("INSERT INTO " + table + " VALUES (1, 1)");
    lake.sql("ALTER TABLE " + table + " ADD COLUMN note INT");
    lake.sql("INSERT INTO " + table + " VALUES (9, 9, 7)");
    SparkSession.setActiveSession(stale);
    stale.sql("INSERT INTO " + table + " VALUES (2, 2)");
    stale.sql("INSERT INTO " + table + " VALUES (3, 3)");

    assertThat(lake.rows(table))
        .containsExactly("[1, 1, null]", "[2, 2, null]", "[3, 3, null]", "[9, 9, 7]");
  }

  private StreamingQuery start(String table) throws Exception {
    StreamingQuery query = lake.writer(lake.input(COLUMNS), table).start(lake.path(table));
    send(query, 1);
    return query;
  }

  private void send(StreamingQuery query, int key) throws Exception {
    lake.feed("{\"k\":%d,\"s\":{\"a\":%d}}".formatted(key, key));
    query.processAllAvailable();
  }
}
