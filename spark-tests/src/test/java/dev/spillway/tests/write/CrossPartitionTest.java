package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.probes.SpilledBytes;
import java.util.List;
import java.util.Random;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ScanMode;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables whose primary key lacks a partition column, so that a key can move. */
class CrossPartitionTest {
  private static final String COLUMNS = "(k INT, s STRING, v INT, p STRING) PARTITIONED BY (p)";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'primary-key'='k'",
        "'primary-key'='s,k', 'deletion-vectors.enabled'='true'",
        "'primary-key'='k', 'merge-engine'='first-row'",
        "'primary-key'='k', 'merge-engine'='partial-update'",
        "'primary-key'='k', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum'"
      })
  void stockAndSpillwayTakeTurnsAndGiveStocksRows(String options) {
    Twins twins = create(options + ", 'dynamic-bucket.target-row-num'='7'");
    var random = new Random(options.hashCode());
    for (int turn = 0; turn < 3; turn++) {
      boolean ours = turn != 1;
      int salt = random.nextInt(1000);
      twins.spillwaySession().conf().set("spark.spillway.write.enabled", ours);
      // Stock moves a key twice in one write only if it sees the rows in order, so from one task.
      twins.sql(
          """
          INSERT INTO $t SELECT k, 'key' || k, CAST(id AS INT),
            nullif(CAST(pmod(hash(id, %1$d), 4) AS STRING), '0')
          FROM (SELECT id, pmod(hash(%1$d, id), 60) k FROM range(0, 50, 1, 1))"""
              .formatted(salt));
      assertThat(twins.query("SELECT * FROM $t")).isNotEmpty();
      assertThat(allNewFilesAreOurs(twins)).isEqualTo(ours);
    }
  }

  @Test
  void rowLevelStatementsMoveAndDeleteKeys() {
    Twins twins = create("'primary-key'='k'");
    twins.sql("INSERT INTO $t SELECT id, 'a', 0, CAST(id % 3 AS STRING) FROM range(9)");
    twins.sql("UPDATE $t SET v = 1 WHERE k < 4").sql("DELETE FROM $t WHERE k IN (1, 5)");
    twins.sql(
        """
        MERGE INTO $t t USING (SELECT id k, 'b' s, 2 v, 'new' p FROM range(5, 11)) s ON t.k = s.k
        WHEN MATCHED AND s.k = 6 THEN DELETE
        WHEN MATCHED THEN UPDATE SET v = s.v, p = s.p
        WHEN NOT MATCHED THEN INSERT *""");

    assertThat(twins.query("SELECT k FROM $t WHERE p = 'new'"))
        .containsExactly("[10]", "[5]", "[7]", "[8]", "[9]");
    assertThat(twins.query("SELECT * FROM $t")).hasSize(9);
    assertThat(allNewFilesAreOurs(twins)).isTrue();
  }

  @Test
  void keysAndRowsThatExceedTheBufferSpill() throws Exception {
    Twins twins = create("'primary-key'='k', 'write-buffer-size'='256kb'");
    SparkSession spark = twins.spillwaySession();
    String insert =
        "INSERT INTO "
            + twins.spillwayName()
            + " SELECT id, 'a', %d, CAST(%s AS STRING) FROM range(%s)";
    spark.sql(insert.formatted(0, "id % 3", "120000"));
    try (var spilled = new SpilledBytes(spark.sparkContext())) {
      spark.sql(insert.formatted(1, "id % 4", "60000, 150000"));
      assertThat(spilled.total()).isPositive();
    }

    assertThat(
            Twins.rows(
                twins.stockSession(),
                "SELECT count(*), count(DISTINCT k), sum(v), count_if(p = k % (3 + v)) FROM "
                    + twins.spillwayName()))
        .containsExactly("[150000, 150000, 90000, 150000]");
  }

  @Test
  void onlyAnOverwriteOfTheWholeTableIsOurs() {
    Twins twins = create("'primary-key'='k'");
    twins.sql("INSERT INTO $t VALUES (1, 'a', 1, 'x'), (2, 'a', 1, 'y')");
    twins.sql("INSERT OVERWRITE $t PARTITION (p = 'x') VALUES (3, 'b', 2)");
    assertThat(allNewFilesAreOurs(twins)).isFalse();
    twins.sql("INSERT OVERWRITE $t VALUES (2, 'c', 3, 'x'), (2, 'c', 4, 'z')");

    assertThat(twins.query("SELECT k, v FROM $t")).containsExactly("[2, 4]");
    assertThat(allNewFilesAreOurs(twins)).isTrue();
  }

  private static Twins create(String options) {
    return Twins.create(COLUMNS + " TBLPROPERTIES (" + options + ")");
  }

  /** Those of the last snapshot that was no compaction. */
  private static boolean allNewFilesAreOurs(Twins twins) {
    FileStoreTable table = twins.spillwayTable();
    Snapshot last =
        TableFiles.snapshots(table).stream()
            .filter(it -> it.commitKind() != Snapshot.CommitKind.COMPACT)
            .reduce((earlier, later) -> later)
            .orElseThrow();
    List<ManifestEntry> added =
        table
            .store()
            .newScan()
            .withSnapshot(last)
            .withKind(ScanMode.DELTA)
            .plan()
            .files(FileKind.ADD);
    assertThat(added).isNotEmpty();
    return added.stream().allMatch(file -> TableFiles.isSpillways(table, file));
  }
}
