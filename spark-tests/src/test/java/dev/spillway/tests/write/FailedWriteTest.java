package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.TaskSpec;
import dev.spillway.spark.write.WriteCommitter;
import dev.spillway.spark.write.WriteTarget;
import dev.spillway.spark.write.exec.TaskWriter;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.SpilledBytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskResultLost$;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What failed tasks, jobs and commits leave behind. */
class FailedWriteTest {
  private static final String SMALL_FILES =
      "(k BIGINT, p BIGINT) PARTITIONED BY (p)"
          + " TBLPROPERTIES ('target-file-row-num'='2000', 'write-only'='true'";
  private static final String INSERT =
      "INSERT INTO $t SELECT probe(id), id % 2 FROM range(0, 40000, 1, 2)";
  private static final AtomicInteger SABOTAGED = new AtomicInteger();
  private static final AtomicInteger RERUNS = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(strings = {")", ", 'bucket'='2', 'primary-key'='k,p')", ", 'primary-key'='k,p')"})
  void aRetriedTaskLeavesTheFilesOfACleanRun(String options) throws Exception {
    Twins twins =
        withProbe(
            SMALL_FILES + options,
            id -> {
              if (id == 39_000 && TaskContext.get().attemptNumber() == 0) {
                SABOTAGED.incrementAndGet();
                throw new IllegalStateException("The first attempt fails");
              }
              return id;
            });

    assertCleanRun(twins);
  }

  @Test
  void anAttemptThatLosesTheRaceDeletesItsFiles() throws Exception {
    Twins twins =
        withProbe(
            SMALL_FILES + ")",
            id -> {
              if (id == 39_000) {
                raceARival(TaskContext.get());
              }
              return id;
            });

    assertCleanRun(twins);
    assertThat(RERUNS).hasValue(1);
  }

  @Test
  void aFailedJobDeletesTheFilesOfItsFinishedTasks() throws InterruptedException {
    Twins twins = Twins.create("(required BIGINT NOT NULL)");
    String insert =
        "INSERT INTO %s SELECT if(id = 59999, null, id) FROM range(0, 60000, 1, 6)"
            .formatted(twins.spillwayName());

    assertThatThrownBy(() -> twins.spillwaySession().sql(insert)).hasMessageContaining("required");

    assertNothingWritten(twins);
  }

  @Test
  void anAbortKeepsCommittedFilesThatItsCompactionMovedUpALevel() {
    Twins twins =
        Twins.create(
            "(k INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'target-file-size'='1b')");
    twins.sql("INSERT INTO $t VALUES (0)");
    FileStoreTable table = twins.spillwayTable();
    List<Path> before = TableFiles.onDisk(table);
    var write =
        new WriteCommitter(
            WriteTarget.append(table.copy(Map.of("full-compaction.delta-commits", "1"))),
            CommitProtocol.STATEMENT,
            messages -> {});
    TaskSpec spec = write.spec();
    CommitMessage result =
        twins
            .spillwaySession()
            .range(1, 2, 1, 1)
            .javaRDD()
            .map(
                key -> {
                  try (var writer = new TaskWriter(spec)) {
                    writer.write(new GenericInternalRow(new Object[] {key.intValue()}));
                    return writer.finish().get(0);
                  }
                })
            .collect()
            .get(0);
    var message = (CommitMessageImpl) result;
    assertThat(message.compactIncrement().compactAfter())
        .extracting(DataFileMeta::fileName)
        .contains(before.get(0).getFileName().toString());

    write.abort(List.of(result));

    assertThat(TableFiles.onDisk(table)).isEqualTo(before);
  }

  @Test
  void aCommitThatThrowsAfterItsSnapshotKeepsItsFiles() {
    Twins twins = Twins.create("(k INT) TBLPROPERTIES (" + Crash.OPTION + ")");
    Crash.afterNextSnapshot();

    assertThatThrownBy(
            () ->
                twins.spillwaySession().sql("INSERT INTO " + twins.spillwayName() + " VALUES (1)"))
        .hasStackTraceContaining(Crash.MESSAGE);

    assertThat(Twins.rows(twins.stockSession(), "SELECT * FROM " + twins.spillwayName()))
        .containsExactly("[1]");
  }

  static void assertNothingWritten(Twins twins) throws InterruptedException {
    // The job's other tasks are killed, and clean up, after it has failed.
    SparkSession session = twins.spillwaySession();
    while (runningTasks(session) > 0) {
      Thread.sleep(10);
    }
    assertThat(TableFiles.snapshots(twins.spillwayTable())).isEmpty();
    assertThat(TableFiles.onDisk(twins.spillwayTable())).isEmpty();
  }

  /** Local mode never speculates. This rival wins against attempt 0, and is then lost. */
  private static void raceARival(TaskContext task) {
    var coordinator = SparkEnv.get().outputCommitCoordinator();
    int rival = 99;
    if (task.attemptNumber() == 0) {
      SABOTAGED.incrementAndGet();
      coordinator.canCommit(task.stageId(), task.stageAttemptNumber(), task.partitionId(), rival);
    } else {
      RERUNS.incrementAndGet();
      coordinator.taskCompleted(
          task.stageId(),
          task.stageAttemptNumber(),
          task.partitionId(),
          rival,
          TaskResultLost$.MODULE$);
    }
  }

  private static int runningTasks(SparkSession session) {
    var scheduler = (TaskSchedulerImpl) session.sparkContext().taskScheduler();
    return (Integer) scheduler.runningTasksByExecutors().values().head();
  }

  private static Twins withProbe(String definition, UDF1<Long, Long> probe) {
    SABOTAGED.set(0);
    Twins twins = Twins.create(definition);
    twins.spillwaySession().conf().set("spark.paimon.write-buffer-size", "256kb");
    twins.spillwaySession().conf().set("spark.paimon.write-max-writers-to-spill", "1");
    UDF1<Long, Long> identity = id -> id;
    twins.stockSession().udf().register("probe", identity, DataTypes.LongType);
    twins.spillwaySession().udf().register("probe", probe, DataTypes.LongType);
    return twins;
  }

  private static void assertCleanRun(Twins twins) throws Exception {
    twins.stockSession().sql(INSERT.replace("$t", twins.stockName()));
    try (var spilled = new SpilledBytes(twins.spillwaySession().sparkContext())) {
      twins.spillwaySession().sql(INSERT.replace("$t", twins.spillwayName()));
      assertThat(spilled.total()).isPositive();
    }
    assertThat(SABOTAGED).hasValue(1);
    twins.assertSameAndColumnar();
    var table = twins.spillwayTable();
    assertThat(TableFiles.onDisk(table)).hasSameSizeAs(TableFiles.live(table));
    assertThat(spillFiles()).isEmpty();
  }

  private static List<Path> spillFiles() throws IOException {
    try (Stream<Path> all = Files.walk(TestSpark.localDir())) {
      return all.filter(Files::isRegularFile)
          .filter(file -> file.getFileName().toString().startsWith("temp_local"))
          .toList();
    }
  }
}
