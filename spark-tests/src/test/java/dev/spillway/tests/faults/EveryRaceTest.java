package dev.spillway.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every job overtakes every other, on each kind of table. The table must end as if the two had run
 * one after the other, or as if only the faster had, where the slower one failed.
 */
class EveryRaceTest {
  private enum Kind {
    FIXED("primary-key=k; bucket=1"),
    DYNAMIC("primary-key=k"),
    VECTORS("primary-key=k; bucket=1; deletion-vectors.enabled=true"),
    LOOKUP("primary-key=k; bucket=1; changelog-producer=lookup"),
    CROSS_PARTITION("primary-key=k; dynamic-partition-overwrite=false"),
    APPEND("compaction.min.file-num=2"),
    APPEND_VECTORS("compaction.min.file-num=2; deletion-vectors.enabled=true"),
    BUCKETED_VECTORS(
        "bucket=1; bucket-key=k; compaction.min.file-num=3; deletion-vectors.enabled=true");

    final String options;

    Kind(String options) {
      this.options = options;
    }

    boolean isKeyed() {
      return options.contains("primary-key");
    }
  }

  /** Each but the overwrite and the compaction touches the keys 2 and 9, of which 9 is new. */
  private enum Job {
    INSERT,
    OVERWRITE,
    MERGE,
    DELETE,
    COMPACT,
    SINK
  }

  private record Pair(int k, int v) {}

  private static final List<Pair> START =
      List.of(new Pair(1, 1), new Pair(2, 2), new Pair(3, 3), new Pair(4, 4));

  private final SparkSession spark = TestSpark.interpreting(RacedTable.session());
  @TempDir private Path directory;
  private Kind kind;
  private RacedTable table;

  static Stream<Arguments> slowJobs() {
    return Stream.of(Kind.values())
        .flatMap(kind -> Stream.of(Job.values()).map(job -> Arguments.of(kind, job)));
  }

  @ParameterizedTest
  @MethodSource("slowJobs")
  void theTableEndsAsAfterOneJobAndThenTheOther(Kind raced, Job slow) throws Exception {
    kind = raced;
    table =
        new RacedTable(
            spark,
            "(k INT, v INT)" + (kind == Kind.CROSS_PARTITION ? " PARTITIONED BY (v)" : ""),
            kind.options);
    for (Job fast : Job.values()) {
      fill(slow == Job.COMPACT || fast == Job.COMPACT);
      Throwable failure =
          catchThrowable(() -> Race.overtake(() -> run(slow, 100), () -> run(fast, 1000)));

      List<Pair> afterFast = apply(fast, 1000, START);
      if (failure == null) {
        assertThat(table.rows())
            .as("overtaken by %s", fast)
            .isIn(
                text(apply(slow, 100, afterFast)),
                text(apply(fast, 1000, apply(slow, 100, START))));
      } else {
        // Only these can lose for good. The others run again, or put their rows after the rival's.
        assertThat(failure)
            .as("overtaken by %s", fast)
            .hasStackTraceContaining(
                kind == Kind.DYNAMIC ? "dynamic buckets" : "Run the statement again");
        assertThat(kind).isIn(Kind.DYNAMIC, Kind.CROSS_PARTITION);
        assertThat(slow).isIn(Job.INSERT, Job.SINK);
        assertThat(fast).isNotIn(Job.COMPACT, kind == Kind.DYNAMIC ? Job.DELETE : Job.COMPACT);
        assertThat(table.rows()).as("lost to %s", fast).isEqualTo(text(afterFast));
      }
    }
    List<String> rows = table.rows();
    run(Job.COMPACT, 0);
    assertThat(table.rows()).isEqualTo(rows);
    table.assertFeedEqualsTimeTravel();
    table.assertNoFileIsLeftOver();
  }

  /** By Paimon's own API, which takes a fraction of a statement's time. */
  private void fill(boolean toCompact) throws Exception {
    FileStoreTable stored = table.table();
    boolean firstComesLater = toCompact && !kind.isKeyed();
    write(stored.newBatchWriteBuilder().withOverwrite(), START.subList(firstComesLater ? 1 : 0, 4));
    if (toCompact) {
      write(stored.copy(Map.of("write-only", "true")).newBatchWriteBuilder(), START.subList(0, 1));
    }
  }

  private void write(BatchWriteBuilder builder, List<Pair> rows) throws Exception {
    try (IOManager disk = IOManager.create(directory.toString());
        BatchTableWrite write = builder.newWrite();
        BatchTableCommit commit = builder.newCommit()) {
      write.withIOManager(disk);
      for (Pair row : rows) {
        write.write(GenericRow.of(row.k(), row.v()), 0);
      }
      commit.commit(write.prepareCommit());
    }
  }

  private void run(Job job, int v) {
    switch (job) {
      case INSERT -> table.sql("INSERT INTO $t VALUES (2, %1$d), (9, %1$d)".formatted(v));
      case OVERWRITE -> table.sql("INSERT OVERWRITE $t VALUES (1, %1$d), (2, %1$d)".formatted(v));
      case MERGE ->
          table.sql(
              """
              MERGE INTO $t t USING (SELECT * FROM VALUES (2), (9) AS v(k)) s ON t.k = s.k
              WHEN MATCHED THEN UPDATE SET v = t.v + %1$d
              WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k, %1$d)"""
                  .formatted(v));
      case DELETE -> table.sql("DELETE FROM $t WHERE k IN (2, %d)".formatted(otherDeleted(v)));
      case COMPACT -> table.sql("CALL sys.compact(table => '$t')");
      case SINK -> stream(v);
    }
  }

  /** What the job does to these rows when it runs alone. */
  private List<Pair> apply(Job job, int v, List<Pair> before) {
    List<Pair> rows = new ArrayList<>(before);
    switch (job) {
      case INSERT, SINK -> {
        rows.removeIf(row -> kind.isKeyed() && (row.k() == 2 || row.k() == 9));
        rows.addAll(List.of(new Pair(2, v), new Pair(9, v)));
      }
      case OVERWRITE -> rows = List.of(new Pair(1, v), new Pair(2, v));
      case MERGE -> {
        for (int k : List.of(2, 9)) {
          if (before.stream().noneMatch(row -> row.k() == k)) {
            rows.add(new Pair(k, 0));
          }
          rows.replaceAll(row -> row.k() == k ? new Pair(k, row.v() + v) : row);
        }
      }
      case DELETE -> rows.removeIf(row -> row.k() == 2 || row.k() == otherDeleted(v));
      case COMPACT -> {}
    }
    return rows;
  }

  private static int otherDeleted(int v) {
    return v == 100 ? 3 : 4;
  }

  private void stream(int v) {
    try {
      Path query = Files.createTempDirectory(directory, "query");
      Path input = Files.writeString(query.resolve("in.csv"), "2,%1$d\n9,%1$d".formatted(v));
      SparkSession.setActiveSession(spark);
      spark
          .readStream()
          .schema("k INT, v INT")
          .csv(input + "*")
          .writeStream()
          .format("paimon")
          .option("checkpointLocation", "faulty:" + query.resolve("checkpoint"))
          .trigger(Trigger.AvailableNow())
          .start("faulty:" + table.table().location().toUri().getPath())
          .awaitTermination();
    } catch (IOException | StreamingQueryException e) {
      throw new IllegalStateException(e);
    }
  }

  private static List<String> text(List<Pair> rows) {
    return rows.stream().map(row -> row.k() + "=" + row.v()).sorted().toList();
  }
}
