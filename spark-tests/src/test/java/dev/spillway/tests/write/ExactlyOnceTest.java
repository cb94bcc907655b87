package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.Snapshot;
import org.apache.paimon.options.ExpireConfig;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A micro-batch reaches the table once, wherever its query stops. */
class ExactlyOnceTest {
  private static final String SUM =
      "'primary-key'='k', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum'";
  private static final List<String> FIRST_BATCH = List.of("[1, 10]", "[2, 20]", "[3, 30]");

  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("sink");
  @TempDir Path directory;
  private FileStream stream;

  @BeforeEach
  void addFirstBatch() throws IOException {
    stream = new FileStream(directory).add("1,10", "2,20", "3,30");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'bucket'='-1'",
        SUM + ", 'bucket'='2'",
        SUM + ", 'bucket'='-1'",
        "'file.format'='orc'"
      })
  void aReplayCommitsNothingWhoeverWritesTheFiles(String options) throws Exception {
    create(options);
    run();
    stream.forget("commits", 0);
    run();

    assertThat(rows()).isEqualTo(FIRST_BATCH);
    assertThat(snapshots()).hasSize(1);
    var loaded = TestSpark.table(table);
    boolean columnar = !options.contains("orc");
    assertThat(TableFiles.live(loaded))
        .allMatch(file -> TableFiles.isSpillways(loaded, file) == columnar);
  }

  @Test
  void anotherQuerysBatchZeroIsNoReplay() throws Exception {
    create("'commit.user-prefix'='team'");
    run();
    stream = new FileStream(directory.resolve("second")).add("4,40");
    run();

    assertThat(rows()).hasSize(4);
    assertThat(snapshots())
        .extracting(Snapshot::commitUser)
        .doesNotHaveDuplicates()
        .allMatch(user -> user.matches("team_spillway-v1-[0-9a-f-]{36}-0"));
  }

  @Test
  void aReplaySurvivesOtherWritersAndExpiry() throws Exception {
    create("'bucket'='-1'");
    run();
    stream.forget("commits", 0);
    insertAndExpire();
    stream.add("4,40");
    run();

    assertThat(rows()).containsExactly("[1, 10]", "[2, 20]", "[3, 30]", "[4, 40]", "[9, 90]");
    assertThat(stream.record()).hasFileName("1.committed");
  }

  @Test
  void aCrashInsideTheCommitIsResolvedFromTheSnapshots() throws Exception {
    crashAfterSnapshot();
    session.sql("INSERT INTO " + table + " VALUES (9, 90)");
    run();

    assertThat(rows()).containsExactly("[1, 10]", "[2, 20]", "[3, 30]", "[9, 90]");
    assertThat(stream.record()).hasFileName("0.committed");
  }

  @Test
  void aCrashBeforeTheSnapshotIsWrittenAgain() throws Exception {
    crashAfterSnapshot();
    var snapshots = TestSpark.table(table).snapshotManager();
    snapshots.deleteSnapshot(1);
    snapshots.deleteLatestHint();
    session.sql("INSERT INTO " + table + " VALUES (9, 90)");
    run();

    assertThat(rows()).containsExactly("[1, 10]", "[2, 20]", "[3, 30]", "[9, 90]");
  }

  @Test
  void anUnknowableOutcomeFailsAndTheRemedyWorks() throws Exception {
    crashAfterSnapshot();
    insertAndExpire();

    assertThatThrownBy(this::run)
        .hasMessageContainingAll("Cannot tell whether batch 0", "snapshot 1", "0.pending");
    stream.replaceRecord("0.committed", Files.readString(stream.record()));
    run();
    assertThat(rows()).hasSize(4);
  }

  @Test
  void aBatchPlannedAgainFromOtherOffsetsIsNotSkipped() throws Exception {
    create("'bucket'='-1'");
    run();
    stream.forget("commits", 0);
    stream.forget("offsets", 0);
    stream.add("4,40");

    assertThatThrownBy(this::run).hasMessageContaining("has already sent it batch 0");
    assertThat(rows()).isEqualTo(FIRST_BATCH);
  }

  @Test
  void theRecordIsVersioned() throws Exception {
    create("'bucket'='-1'");
    run();
    String record = Files.readString(stream.record());
    assertThat(record).matches("\\{\"version\":1,\"plannedAt\":\\d+,\"afterSnapshot\":0}");
    stream.forget("commits", 0);

    for (String unreadable : List.of(record.replace("\"version\":1", "\"version\":2"), "{\"ver")) {
      stream.replaceRecord("0.committed", unreadable);
      assertThatThrownBy(this::run).hasMessageContaining("Cannot read the commit record");
    }
    assertThat(rows()).isEqualTo(FIRST_BATCH);
  }

  @Test
  void aQueryMovesFromStocksSinkOnTheSameCheckpoint() throws Exception {
    create("'bucket'='-1'");
    session.conf().set("spark.spillway.write.enabled", false);
    run();
    session.conf().unset("spark.spillway.write.enabled");
    stream.add("4,40");
    run();
    stream.forget("commits", 1);
    run();

    assertThat(rows()).hasSize(4);
    assertThat(snapshots())
        .extracting(snapshot -> snapshot.commitUser().startsWith("spillway-"))
        .containsExactly(false, true);
  }

  private void crashAfterSnapshot() throws IOException {
    create(Crash.OPTION);
    Crash.afterNextSnapshot();
    assertThatThrownBy(this::run).hasStackTraceContaining(Crash.MESSAGE);
    assertThat(stream.record()).hasFileName("0.pending");
  }

  private void insertAndExpire() {
    session.sql("INSERT INTO " + table + " VALUES (9, 90)");
    var keepOne = ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build();
    TestSpark.table(table).newExpireSnapshots().config(keepOne).expire();
    assertThat(snapshots()).hasSize(1);
  }

  private void create(String options) {
    session.sql("CREATE TABLE " + table + " (k INT, v INT) TBLPROPERTIES (" + options + ")");
  }

  private void run() throws StreamingQueryException {
    stream.runToPath(stream.read(session).writeStream(), table);
  }

  private List<String> rows() {
    return Twins.rows(session, "SELECT * FROM " + table);
  }

  private List<Snapshot> snapshots() {
    return TableFiles.snapshots(TestSpark.table(table));
  }
}
