package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.ResyncRequiredException;
import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.tag.Tag;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** After Flink's {@code rollback_to_as_latest}, a file can move to a level that it has been in. */
class UndoneCompactionTest {
  private static final String COMPACT = "CALL sys.compact(table => '$t')";
  private static final String ROWS = "SELECT k, v FROM $t ORDER BY k";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'file.format'='parquet' | " + COMPACT,
        "'file.format'='orc' | " + COMPACT,
        "'full-compaction.delta-commits'='1' | INSERT INTO $t VALUES (3, 3, 0)",
        "'full-compaction.delta-commits'='1' | INSERT INTO $t WITH (txnAppId 'a', txnVersion 1) VALUES (3, 3, 0)",
        "'full-compaction.delta-commits'='1', 'file.format'='orc' | INSERT INTO $t VALUES (3, 3, 0)"
      })
  void ourCommitsKeepItsRows(String properties, String compaction) throws Exception {
    SqlTable table = rolledBack();
    table.sql("ALTER TABLE $t SET TBLPROPERTIES (" + properties + ")");
    Subscriber stream = Subscriber.of(table);
    assertThat(stream.drain()).hasSize(2);

    table.sql(compaction);

    assertThat(text(table.sql(ROWS))).startsWith("1,1", "2,2");
    assertThat(text(table.sql("SELECT level FROM `$t$files` WHERE record_count = 2")))
        .containsExactly("5");
    assertThat(stream.drain())
        .isEqualTo(compaction.equals(COMPACT) ? List.of() : List.of("+I,3,3,0"));
  }

  @Test
  void soDoThoseOfAPipelineWhichThenGoesOn(@TempDir Path checkpoint) throws Exception {
    SqlTable target = rolledBack();
    target.sql("ALTER TABLE $t SET TBLPROPERTIES ('full-compaction.delta-commits'='1')");
    SqlTable source = SqlTable.create("(k INT, v INT, p INT)", "'primary-key'='k,p', 'bucket'='1'");
    for (String row : List.of("(3, 3, 0)", "(3, 4, 0)")) {
      source.insert(row);
      source
          .readStream()
          .option("readChangeFeed", "true")
          .load(source.path())
          .writeStream()
          .format("paimon")
          .option("checkpointLocation", checkpoint.toString())
          .trigger(Trigger.AvailableNow())
          .start(target.path())
          .awaitTermination();
    }
    assertThat(text(target.sql(ROWS))).containsExactly("1,1", "2,2", "3,4");
  }

  @Test
  void theFeedStopsWhereStockLosesItsRowsAndTheRemedyBringsThemBack() throws Exception {
    SqlTable table = rolledBack();
    Subscriber stream = Subscriber.of(table);
    assertThat(stream.drain()).hasSize(2);

    SparkSession stock = TestSpark.stock();
    stock.sql(COMPACT.replace("$t", table.name));
    assertThat(stock.table(table.name).collectAsList()).isEmpty();

    assertThatThrownBy(stream::drain)
        .hasRootCauseInstanceOf(ResyncRequiredException.class)
        .hasMessageContainingAll("snapshot 4", "rollback_to_as_latest", "sys.compact_manifest");
    assertThatThrownBy(() -> text(table.sql("SELECT * FROM paimon_changes('$t', 4)")))
        .hasMessageContaining("rollback_to_as_latest");
    assertThatThrownBy(Subscriber.of(table)::drain).hasMessageContaining("rollback_to_as_latest");

    table.sql(
        "CALL sys.create_tag(table => '$t', tag => 'whole', snapshot => 3)",
        "CALL sys.compact_manifest(table => '$t')",
        "INSERT INTO $t SELECT * FROM $t VERSION AS OF 'whole'");
    assertThat(Subscriber.of(table).drain()).containsExactly("+I,1,1,0", "+I,2,2,0");
  }

  @Test
  void aFileThatOneCommitMakesAndMergesAgainHasNotMoved() throws Exception {
    SqlTable table = SqlTable.create("(k INT)", "'commit.max-retries'='0'");
    table.insert("(1)");
    FileStoreTable paimon = table.paimon();
    DataFileMeta first = paimon.store().newScan().plan().files().get(0).file();
    DataFileMeta between = first.rename("between.parquet");

    try (BatchTableCommit commit =
        CommitGuard.forPaimonsWriter(paimon, CommitGuard.Reads.NOTHING)
            .newBatchWriteBuilder()
            .newCommit()) {
      commit.commit(
          List.of(rewrite(first, between), rewrite(between, first.rename("last.parquet"))));
    }

    assertThat(paimon.store().newScan().plan().files())
        .extracting(ManifestEntry::fileName)
        .containsExactly("last.parquet");
  }

  private static CommitMessage rewrite(DataFileMeta input, DataFileMeta output) {
    return new CommitMessageImpl(
        BinaryRow.EMPTY_ROW,
        0,
        -1,
        DataIncrement.emptyIncrement(),
        new CompactIncrement(List.of(input), List.of(output), List.of()));
  }

  /** Snapshot 1 writes the file, 2 moves it up, and 3 moves it down again. */
  private static SqlTable rolledBack() throws Exception {
    SqlTable table =
        SqlTable.create(
            "(k INT, v INT, p INT) PARTITIONED BY (p)",
            "'primary-key'='k,p', 'bucket'='1', 'target-file-size'='100b', " + ON_READ);
    table.insert("(1, 1, 0), (2, 2, 0)");
    table.sql(COMPACT);
    FileStoreTable paimon = table.paimon();
    try (TableCommitImpl commit = paimon.newCommit("rollback")) {
      commit.rollbackToAsLatest(Tag.fromSnapshotAndTagTtl(paimon.snapshot(1), null, null));
    }
    table.sql("REFRESH TABLE $t");
    return table;
  }
}
