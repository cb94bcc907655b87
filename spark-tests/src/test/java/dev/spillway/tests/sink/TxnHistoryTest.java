package dev.spillway.tests.sink;

import static dev.spillway.tests.probes.FaultyFileSystem.Operation.CLOSE;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.RENAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Observation;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code txnAppId} where the table's history or the job's numbering is not a straight line. */
class TxnHistoryTest {
  private Lake lake;
  private String table;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
    table = lake.create("(k INT)", "bucket=-1");
  }

  @AfterEach
  void heal() {
    FaultyFileSystem.heal();
  }

  @Test
  void aVersionThatARollbackRemovedIsWrittenAgain() {
    IntStream.range(0, 3).forEach(version -> append(table, version));
    lake.sql("CALL sys.rollback(table => '" + table + "', version => '1')");
    lake.sql("INSERT INTO " + table + " VALUES (-1), (-1)");
    for (int run = 0; run < 2; run++) {
      IntStream.range(0, 3).forEach(version -> append(table, version));
    }

    assertThat(lake.rows(table)).containsExactly("[-1]", "[-1]", "[0]", "[1]", "[2]");
  }

  @Test
  void anEarlierVersionIsRefusedWhereNoSnapshotShowsWhatTheRollbackKept() {
    append(table, 0);
    lake.sql("INSERT INTO " + table + " VALUES (-1)");
    append(table, 1);
    lake.sql("CALL sys.rollback(table => '" + table + "', version => '2')");
    for (int expiries = 0; expiries < 3; expiries++) {
      lake.sql(
          "CALL sys.expire_snapshots(table => '" + table + "', retain_min => 1, retain_max => 1)");
      assertThatThrownBy(() -> append(table, 0)).hasMessageContaining("a rollback");
      lake.sql("INSERT INTO " + table + " VALUES (-1)");
    }
    append(table, 1);
    append(table, 0);

    assertThat(lake.query("SELECT k FROM " + table + " WHERE k >= 0"))
        .containsExactly("[0]", "[1]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "to a snapshot", "to a tag"})
  void aRollbackIsNoticedAfterItsSnapshotsHaveExpired(String rollback) {
    lake.sql("SELECT -1").write().options(txn("other", 0)).insertInto(table);
    TestSpark.table(table).createTag("first", 1);
    append(table, 0);
    if (rollback.equals("to a tag")) {
      lake.sql("INSERT INTO " + table + " VALUES (-1)");
      Shop.keepOneSnapshot(table);
      TestSpark.table(table).rollbackTo("first");
    } else if (rollback.equals("to a snapshot")) {
      TestSpark.table(table).rollbackTo(1);
    }
    for (int version = 1; version <= 3; version++) {
      lake.sql("SELECT -1").write().options(txn("other", version)).insertInto(table);
    }
    Shop.forgetThePast(table);

    if (rollback.equals("none")) {
      append(table, 0);
    } else {
      assertThatThrownBy(() -> append(table, 0))
          .hasMessageContainingAll("a rollback", "a new 'txnAppId'");
      lake.sql("SELECT 0").write().options(txn("new", 0)).insertInto(table);
    }
    assertThat(lake.query("SELECT k FROM " + table + " WHERE k >= 0")).containsExactly("[0]");
  }

  @Test
  void withRowTrackingAnExpiredVersionIsRefusedAndRowIdsStayDense() {
    table = lake.create("(k INT)", "row-tracking.enabled=true");
    append(table, 0);
    append(table, 0);
    lake.sql("INSERT INTO " + table + " VALUES (-1)");
    Shop.keepOneSnapshot(table);

    assertThatThrownBy(() -> append(table, 0)).hasMessageContaining("has expired");
    append(table, 1);
    assertThat(lake.query("SELECT _ROW_ID, k FROM " + table))
        .containsExactly("[0, 0]", "[1, -1]", "[2, 1]");
  }

  @Test
  void aVersionComesAlongWithAFastForward() {
    append(table, 0);
    lake.sql("CALL sys.create_tag(table => '" + table + "', tag => 'start')");
    lake.sql("CALL sys.create_branch('" + table + "', 'b', 'start')");
    append("`" + table + "$branch_b`", 1);
    lake.sql("CALL sys.fast_forward('" + table + "', 'b')");
    append(table, 1);
    append(table, 2);

    assertThat(lake.rows(table)).containsExactly("[0]", "[1]", "[2]");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aNewCheckpointNeedsANewId(int firstVersion) throws Exception {
    lake.feed("{\"k\":1}");
    copy("first", "app", firstVersion);
    lake.feed("{\"k\":2}");

    assertThatThrownBy(() -> copy("second", "app", firstVersion))
        .hasMessageContaining("a new 'txnAppId'");
    copy("first", "app", firstVersion);
    assertThat(lake.rows(table)).containsExactly("[1]", "[2]");
  }

  @Test
  void aReplacementThatKeepsTheDefinitionNeverEmptiesTheTable() {
    replace(0, "1");
    try (Kill kill = Kill.at(new Kill.Point(CLOSE, "/bucket-"))) {
      assertThatThrownBy(() -> replace(1, "2")).hasStackTraceContaining("killed");
      assertThat(kill.happened()).isTrue();
    }
    assertThat(lake.rows(table)).containsExactly("[1]");

    Kill.overtake(new Kill.Point(RENAME, Kill.SNAPSHOT), () -> replace(1, "2"));
    replace(1, "CAST(-id AS INT)");
    assertThat(lake.rows(table)).containsExactly("[2]");
  }

  @Test
  void aRetryFillsTheTableThatALosingReplacementEmptied() {
    append(table, 0);
    Kill.overtake(new Kill.Point(RENAME, Kill.SNAPSHOT), () -> replace(1, "'a'"));
    assertThatThrownBy(() -> replace(1, "CAST(raise_error('crash') AS STRING)"))
        .hasStackTraceContaining("crash");
    replace(1, "'a'");
    assertThat(lake.rows(table)).containsExactly("['a']");

    lake.sql("TRUNCATE TABLE " + table);
    replace(1, "'a'");
    assertThat(lake.rows(table)).isEmpty();
  }

  @Test
  @Timeout(60)
  void aSkippedWriteStillCompletesItsObservation() throws InterruptedException {
    for (int attempt = 0; attempt < 2; attempt++) {
      var observation = new Observation();
      lake.sql("SELECT CAST(id AS INT) k FROM range(3)")
          .observe(observation, functions.count("k").as("rows"))
          .write()
          .options(txn("app", 0))
          .insertInto(table);
      assertThat(observation.getAsJava()).containsEntry("rows", 3L);
    }
    assertThat(lake.rows(table)).hasSize(3);
  }

  private void append(String target, int version) {
    lake.sql("SELECT " + version).write().options(txn("app", version)).insertInto(target);
  }

  private void replace(int version, String value) {
    lake.sql("SELECT " + value + " AS k FROM range(1)")
        .writeTo(table)
        .options(txn("app", version))
        .createOrReplace();
  }

  private void copy(String checkpoint, String id, int firstVersion) throws Exception {
    String name = table;
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, batchId) -> batch.writeTo(name).options(txn(id, firstVersion + batchId)).append();
    lake.writer(lake.input("k INT"), checkpoint)
        .foreachBatch(write)
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
  }

  private static Map<String, String> txn(String id, long version) {
    return Map.of("txnAppId", id, "txnVersion", Long.toString(version));
  }
}
