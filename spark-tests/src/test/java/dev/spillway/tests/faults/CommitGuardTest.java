package dev.spillway.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spillway.CommitConflictException;
import dev.spillway.arrow.HashIndexes;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.write.TableFiles;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@link EveryRaceTest} does not reach: other rivals, other steps, expiry and DDL. */
class CommitGuardTest {
  private static final String KEYED = "primary-key=k; bucket=1";
  private static final String BY_PARTITION = "(k INT, v INT, p INT) PARTITIONED BY (p)";

  private final SparkSession spark = RacedTable.session();

  @ParameterizedTest
  @ValueSource(strings = {KEYED, KEYED + "; changelog-producer=input", KEYED + "; write-only=true"})
  void theLaterOfTwoInsertsWinsEveryKey(String options) throws IOException {
    RacedTable table = create(options);
    Race.overtake(
        table.job("INSERT INTO $t SELECT id, 1 FROM range(6)"),
        table.stockJob("INSERT INTO $t SELECT 9 - id, 2 FROM range(10)"));

    List<String> rows =
        List.of("0=1", "1=1", "2=1", "3=1", "4=1", "5=1", "6=2", "7=2", "8=2", "9=2");
    assertThat(table.rows()).isEqualTo(rows);
    table.sql("CALL sys.compact(table => '$t')");
    assertThat(table.rows()).isEqualTo(rows);
    table.assertFeedEqualsTimeTravel();
    table.assertNoFileIsLeftOver();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        KEYED + "; deletion-vectors.enabled=true",
        "bucket=1; bucket-key=k; deletion-vectors.enabled=true; compaction.min.file-num=2"
      })
  void aWriteWhoseCompactionIsOvertakenCompactsAgain(String options) throws IOException {
    RacedTable table = create(options);
    table.sql("INSERT INTO $t VALUES (1, 1), (3, 3), (6, 6)");
    Race.overtake(
        2,
        table.job("INSERT INTO $t VALUES (2, 2), (7, 7)"),
        table.stockJob("DELETE FROM $t WHERE k IN (3, 6)"));

    assertThat(table.rows()).containsExactly("1=1", "2=2", "7=7");
    table.assertFeedEqualsTimeTravel();
    table.assertNoFileIsLeftOver();
  }

  @Test
  void aWriteWhoseRowsAreRolledBackDoesNotCommitTheirCompaction() {
    RacedTable table = create(KEYED + "; deletion-vectors.enabled=true");
    table.sql("INSERT INTO $t VALUES (1, 1), (3, 3)");
    long before = table.table().latestSnapshot().orElseThrow().id();

    catchThrowable(
        () ->
            Race.overtake(
                2,
                table.job("INSERT INTO $t VALUES (1, 2), (7, 7)"),
                () -> {
                  table.table().rollbackTo(before);
                  table.stockJob("DELETE FROM $t WHERE k = 3").run();
                }));

    assertThat(table.rows()).containsExactly("1=1");
    table.assertFeedEqualsTimeTravel();
  }

  @Test
  void aStatementOnOtherKeysCommitsAtOnce() {
    RacedTable table = create(KEYED);
    table.sql("INSERT INTO $t VALUES (1, 1), (2, 2), (3, 3)");
    var calls = spark.sparkContext().longAccumulator();
    UDF1<Integer, Integer> raise =
        v -> {
          calls.add(1L);
          return v + 10;
        };
    spark.udf().register("raise", raise, DataTypes.IntegerType);
    Race.overtake(
        table.job("UPDATE $t SET v = raise(v) WHERE k <> 2"),
        table.stockJob("INSERT INTO $t VALUES (2, 20)"));

    assertThat(table.rows()).containsExactly("1=11", "2=20", "3=13");
    assertThat(calls.value()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"OVERWRITE", "INTO"})
  void aWriteThatReadsItsOwnTableDoesNotUndoARivalsRow(String mode) throws IOException {
    RacedTable table = create(KEYED);
    table.sql("INSERT INTO $t VALUES (1, 1), (2, 2)");
    Runnable rewrite = table.job("INSERT " + mode + " $t SELECT k, v + 10 FROM $t");

    assertThatThrownBy(() -> Race.overtake(rewrite, table.stockJob("INSERT INTO $t VALUES (2, 5)")))
        .isInstanceOf(CommitConflictException.class)
        .hasMessageContaining("Run the statement again");
    table.assertNoFileIsLeftOver();
    rewrite.run();
    assertThat(table.rows()).containsExactly("1=11", "2=15");
  }

  @Test
  void aStatementThatPaimonsWriterRunsIsGuardedToo() {
    RacedTable table = create(KEYED + "; file.format=avro");
    table.sql("INSERT INTO $t VALUES (1, 1), (2, 2)");

    assertThatThrownBy(
            () ->
                Race.overtake(
                    table.job("UPDATE $t SET v = v + 10"), table.job("DELETE FROM $t WHERE k = 2")))
        .hasStackTraceContaining("Run the statement again");
    assertThat(table.rows()).containsExactly("1=1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2", "path"})
  void anInsertThatPaimonsWriterRunsDoublesNoKey(String way) {
    spark.conf().set("spark.paimon.write.use-v2-write", way.equals("v2"));
    RacedTable table = create("primary-key=k; file.format=avro");
    Runnable insert =
        way.equals("path")
            ? table.save("SELECT 1 k, 1 v")
            : table.job("INSERT INTO $t VALUES (1, 1)");

    assertThatThrownBy(() -> Race.overtake(insert, table.stockJob("INSERT INTO $t VALUES (2, 2)")))
        .isInstanceOf(CommitConflictException.class);
    insert.run();

    assertThat(table.rows()).containsExactly("1=1", "2=2");
    HashIndexes.assertSound(table.table());
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2", "path", "merge"})
  void aWriteThatPaimonsWriterRunsCompactsAgainToo(String way) {
    spark.conf().set("spark.paimon.write.use-v2-write", way.equals("v2"));
    RacedTable table = create(KEYED + "; deletion-vectors.enabled=true; file.format=avro");
    table.sql("INSERT INTO $t VALUES (1, 1), (3, 3), (6, 6)");
    table.sql("CACHE TABLE $t");
    String rows = "SELECT * FROM VALUES (2, 2), (7, 7) AS s(k, v)";
    Runnable write =
        switch (way) {
          case "path" -> table.save(rows);
          case "merge" ->
              table.job(
                  "MERGE INTO $t t USING ("
                      + rows
                      + ") s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *");
          default -> table.job("INSERT INTO $t " + rows);
        };

    Race.overtake(2, write, table.stockJob("DELETE FROM $t WHERE k IN (3, 6)"));

    assertThat(table.rows()).containsExactly("1=1", "2=2", "7=7");
    if (!way.equals("path")) {
      assertThat(table.sql("SELECT sum(k) FROM $t").first().getLong(0)).isEqualTo(10);
    }
    table.sql("UNCACHE TABLE $t");
    table.assertFeedEqualsTimeTravel();
  }

  @Test
  void anInsertThatPaimonsWriterRunsLosesOnlyToARivalWithTheSameKey() {
    RacedTable table = create(KEYED + "; file.format=avro");
    table.sql("CACHE TABLE $t");
    Runnable insert = table.job("INSERT INTO $t VALUES (1, 1), (3, 1)");

    Race.overtake(insert, table.stockJob("INSERT INTO $t VALUES (0, 2), (2, 2)"));
    assertThat(table.sql("SELECT * FROM $t").count()).isEqualTo(4);
    table.sql("UNCACHE TABLE $t");
    assertThatThrownBy(
            () -> Race.overtake(insert, table.stockJob("INSERT INTO $t VALUES (0, 3), (1, 3)")))
        .hasMessageContaining("the same keys");

    assertThat(table.rows()).containsExactly("0=3", "1=3", "2=2", "3=1");
  }

  @Test
  void anInsertThatPaimonsWriterRunsIsRefusedAfterANewBucketCount() {
    RacedTable table = create("primary-key=k; bucket=2; file.format=avro");
    table.sql("INSERT INTO $t SELECT id, 0 FROM range(8)");
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('bucket'='4')");

    for (int k = 0; k < 8; k++) {
      assertThatThrownBy(table.job("INSERT INTO $t VALUES (%d, 1)".formatted(k))::run)
          .hasStackTraceContaining("rescale");
    }
  }

  @Test
  void aCompactionThatPaimonRunsBringsNoDeletedRowBack() {
    RacedTable table =
        create(
            "bucket=1; bucket-key=k; deletion-vectors.enabled=true; file.format=orc; write-only=true; compaction.min.file-num=2");
    table.sql("INSERT INTO $t VALUES (1, 1), (3, 3)");
    table.sql("INSERT INTO $t VALUES (2, 2), (6, 6)");
    Runnable compact = table.job("CALL sys.compact(table => 'faulty.default.$t')");

    assertThatThrownBy(
            () -> Race.overtake(compact, table.stockJob("DELETE FROM $t WHERE k IN (3, 6)")))
        .isInstanceOf(CommitConflictException.class);
    compact.run();

    assertThat(table.rows()).containsExactly("1=1", "2=2");
    assertThat(TableFiles.live(table.table())).hasSize(1);
  }

  @Test
  void aStatementDoesNotUndoARowThatWaitsForACompaction() {
    RacedTable table = create(KEYED + "; deletion-vectors.enabled=true");
    table.sql("INSERT INTO $t VALUES (1, 1), (2, 2)");
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('write-only'='true')");
    table.sql("INSERT INTO $t VALUES (2, 5)");
    Runnable update = table.job("UPDATE $t SET v = v + 10");

    assertThatThrownBy(update::run).hasMessageContaining("Run sys.compact");
    table.sql("CALL sys.compact(table => '$t')");
    update.run();
    table.sql("CALL sys.compact(table => '$t')");
    assertThat(table.rows()).containsExactly("1=11", "2=15");
  }

  @Test
  void dynamicBucketsTakeRivalsThatAddNoKeyToTheSamePartition() {
    RacedTable table = new RacedTable(spark, BY_PARTITION, "primary-key=k,p");
    table.sql("INSERT INTO $t VALUES (1, 0, 0), (5, 0, 1)");
    Race.overtake(
        table.job("INSERT INTO $t VALUES (1, 1, 0), (6, 1, 1)"),
        table.stockJob("INSERT INTO $t VALUES (2, 2, 0)"));
    assertThat(table.rows()).containsExactly("1=1", "2=2", "5=0", "6=1");
    HashIndexes.assertSound(table.table());

    assertThatThrownBy(
            () ->
                Race.overtake(
                    table.job("INSERT INTO $t VALUES (1, 3, 0)"),
                    table.stockJob("TRUNCATE TABLE $t")))
        .hasMessageContaining("two dynamic buckets");
    assertThat(table.rows()).isEmpty();
  }

  @Test
  void aSlowLoadOutlastsTheSnapshotThatItBeganWith() {
    String retained = "snapshot.num-retained.min=2; snapshot.num-retained.max=2";
    RacedTable table = new RacedTable(spark, BY_PARTITION, "primary-key=k,p; " + retained);
    table.sql("INSERT INTO $t VALUES (1, 0, 0)");
    String name = table.name;
    UDF1<Long, Long> slowly =
        id -> {
          for (int k = 5; id == 1 && k < 8; k++) {
            String insert = "INSERT INTO %s VALUES (%d, 0, 1)".formatted(name, k);
            CompletableFuture.runAsync(
                    () -> TestSpark.stock().sql(insert), task -> new Thread(task).start())
                .join();
          }
          return id;
        };
    spark.udf().register("slowly", slowly, DataTypes.LongType);
    table.sql("INSERT INTO $t SELECT slowly(id), 1, 0 FROM range(1, 3, 1, 1)");

    assertThat(table.table().snapshotManager().earliestSnapshotId()).isGreaterThan(1);
    assertThat(table.rows()).containsExactly("1=1", "2=1", "5=0", "6=0", "7=0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"INSERT INTO $t VALUES (%d, 1)", "UPDATE $t SET v = 1 WHERE k = %d"})
  void aNewBucketCountIsRefusedUntilTheTableIsRescaled(String write) throws IOException {
    RacedTable table = create("primary-key=k; bucket=2");
    table.sql("INSERT INTO $t SELECT id, 0 FROM range(8)");
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('bucket'='4')");
    for (int k = 0; k < 8; k++) {
      assertThatThrownBy(table.job(write.formatted(k))::run)
          .hasStackTraceContaining("bucket")
          .hasStackTraceContaining("rescale");
    }
    table.assertNoFileIsLeftOver();

    table.sql("INSERT OVERWRITE $t SELECT * FROM $t");
    table.sql(write.formatted(7));
    assertThat(table.rows()).hasSize(8).contains("7=1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bucket=2", "bucket=-2; postpone.default-bucket-num=2"})
  void aWriteThatARescaleOvertakesIsRefused(String buckets) {
    RacedTable table = create("primary-key=k; " + buckets);
    table.sql("INSERT INTO $t SELECT id, 0 FROM range(8)");

    assertThatThrownBy(
            () ->
                Race.overtake(
                    table.job("INSERT INTO $t SELECT id, 1 FROM range(8)"),
                    table.stockJob("CALL sys.rescale(table => '$t', bucket_num => 3)")))
        .hasMessageContaining("has 3 buckets, and this write made 2");
    assertThat(table.rows()).hasSize(8).allMatch(row -> row.endsWith("=0"));
  }

  private RacedTable create(String options) {
    return new RacedTable(spark, "(k INT, v INT)", options);
  }
}
