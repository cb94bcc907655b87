package dev.spillway.tests.compaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.FaultyFileSystem.Operation;
import dev.spillway.tests.write.TableFiles;
import dev.spillway.tests.write.Twins;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompactionTest {
  private static final String COLUMNS = "(k INT, v STRING, p INT) PARTITIONED BY (p) ";
  private static final String KEYED = "'primary-key'='p,k', 'bucket'='2'";
  private static final String COMPACT = "CALL sys.compact(table => '$t'%s)";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'primary-key'='p,k', 'bucket'='2' | , where => 'p = 1', buckets => '1'
          'primary-key'='p,k' | , partitions => 'p=0', partition_idle_time => '0s'
          'primary-key'='p,k', 'bucket'='1' | , compact_strategy => 'MINOR', options => 'num-sorted-run.compaction-trigger=2,num-levels=6'
          'bucket'='2', 'bucket-key'='k' | ""
          'compaction.min.file-num'='2' | , where => 'p > 0'
          """)
  void theProcedureCompactsWhatPaimonsDoes(String properties, String arguments) {
    Twins twins = loaded(properties);

    twins.sql(COMPACT.formatted(arguments)).assertSame().assertSameHistory();

    assertThat(compactedBySpillway(twins.spillwayTable())).containsOnly(true);
    assertThat(layout(twins.spillwayTable())).isEqualTo(layout(twins.stockTable()));
  }

  @Test
  void anAppendTableKeepsItsRowOrderAndLosesItsDeletedRows() {
    Twins twins = loaded("'compaction.min.file-num'='2', 'deletion-vectors.enabled'='true'");
    twins.sql("DELETE FROM $t WHERE k % 3 = 0");

    twins.sql(COMPACT.formatted("")).assertSame();

    FileStoreTable table = twins.spillwayTable();
    assertThat(compactedBySpillway(table)).containsOnly(true);
    // Each commit wrote one file here. Paimon chooses their order.
    Dataset<Row> rows = twins.stockSession().table(twins.spillwayName()).where("p = 1");
    List<String> commits =
        rows.select("v").as(Encoders.STRING()).collectAsList().stream().distinct().toList();
    assertThat(rows.collectAsList())
        .hasSize(200)
        .isSortedAccordingTo(
            Comparator.<Row>comparingInt(row -> commits.indexOf(row.getString(1)))
                .thenComparingInt(row -> row.getInt(0)));
    assertThat(table.store().newIndexFileHandler().scanEntries()).isEmpty();
  }

  @Test
  void trackedRowsKeepTheirIdsAndSequenceNumbers() {
    Twins twins = loaded("'compaction.min.file-num'='2', 'row-tracking.enabled'='true'");
    String rows = "SELECT *, _ROW_ID, _SEQUENCE_NUMBER FROM " + twins.spillwayName();
    List<String> before = Twins.rows(twins.stockSession(), rows);

    twins.sql(COMPACT.formatted(""));

    assertThat(compactedBySpillway(twins.spillwayTable())).containsOnly(true);
    assertThat(Twins.rows(twins.stockSession(), rows)).isEqualTo(before);
    assertThat(layout(twins.spillwayTable())).isEqualTo(layout(twins.stockTable()));
  }

  @Test
  void aWriteCompactsInColumnsAndItsChangesAreThoseOfPaimonsCompaction() {
    Twins twins =
        Twins.create(
            COLUMNS + "TBLPROPERTIES (" + KEYED + ", 'num-sorted-run.compaction-trigger'='2')");
    for (int commit = 0; commit < 3; commit++) {
      twins.sql(insert(commit));
    }

    twins.assertSameAndColumnar().assertSameHistory();
    assertThat(compactedBySpillway(twins.spillwayTable())).containsOnly(true);
    String changes = "SELECT k, v, p, _change_type, _commit_version FROM paimon_changes('%s', 1)";
    assertThat(Twins.rows(twins.spillwaySession(), changes.formatted(twins.spillwayName())))
        .hasSizeGreaterThan(300)
        .isEqualTo(Twins.rows(twins.spillwaySession(), changes.formatted(twins.stockName())));
  }

  @Test
  void theSwitchASortAndAChangelogLeaveItToPaimon() {
    Twins off =
        loaded("'primary-key'='p,k', 'bucket'='1', 'num-sorted-run.compaction-trigger'='2'");
    off.set("spark.spillway.compaction.enabled", "false");
    off.sql("ALTER TABLE $t SET TBLPROPERTIES ('write-only'='false')").sql(insert(0));
    assertThat(compactedBySpillway(off.spillwayTable())).containsOnly(false);
    off.sql(insert(1)).sql(COMPACT.formatted("")).assertSame();
    assertThat(compactedBySpillway(off.spillwayTable())).containsOnly(false);

    Twins lookup =
        loaded(KEYED + ", 'changelog-producer'='lookup', 'changelog-file.format'='avro'")
            .sql(COMPACT.formatted(""));
    assertThat(compactedBySpillway(lookup.spillwayTable())).containsOnly(false);
  }

  @Test
  void namesErrorsAndCallsWithNothingToDoAreAsInPaimon() {
    Twins twins = Twins.create(COLUMNS + "TBLPROPERTIES ('write-only'='true')");
    twins.sql(COMPACT.formatted("")).assertSameHistory();
    for (String wrong :
        List.of(
            COMPACT.formatted(", compact_strategy => 'some'"),
            COMPACT.formatted(", buckets => '0'"),
            COMPACT.formatted(", where => 'p = 1', partitions => 'p=1'"),
            COMPACT.formatted(", where => 'k = 1'"),
            "CALL sys.compact(table => 'spark_catalog.default.$t')",
            "CALL sys.compact(table => '$t_missing')")) {
      String call = wrong.replace("$t", twins.spillwayName());
      Throwable paimons = catchThrowable(() -> twins.stockSession().sql(call));
      assertThatThrownBy(() -> twins.spillwaySession().sql(call))
          .hasSameClassAs(paimons)
          .hasMessageStartingWith(paimons.getMessage().substring(0, 30));
    }

    Twins keyed = loaded(KEYED);
    keyed.sql(COMPACT.formatted(", partition_idle_time => '1d'")).assertSameHistory();
    assertThat(compactedBySpillway(keyed.spillwayTable())).isEmpty();
    SparkSession spark = keyed.spillwaySession();
    spark.sql("USE spark_catalog");
    List<Row> result =
        spark
            .sql("CALL paimon.sys.COMPACT('default." + keyed.spillwayName() + "')")
            .collectAsList();
    assertThat(result).containsExactly(RowFactory.create(true));
    assertThat(compactedBySpillway(keyed.spillwayTable())).containsOnly(true);
  }

  @Test
  void aFailedCallLeavesNoFile() {
    Twins twins = loaded(KEYED);
    FileStoreTable table = twins.spillwayTable();
    List<Path> before = TableFiles.onDisk(table);
    SparkSession spark =
        FaultyFileSystem.mount(TestSpark.spillway(), FaultyFileSystem.class, TestSpark.warehouse());
    AtomicInteger files = new AtomicInteger();
    FaultyFileSystem.install(
        (operation, path) -> {
          if (operation == Operation.CLOSE
              && path.contains("/bucket-")
              && files.incrementAndGet() > 3) {
            throw new IOException("injected fault");
          }
        });
    try {
      assertThatThrownBy(() -> spark.sql(COMPACT.formatted("").replace("$t", twins.spillwayName())))
          .hasStackTraceContaining("injected fault");
    } finally {
      FaultyFileSystem.heal();
    }

    await().untilAsserted(() -> assertThat(TableFiles.onDisk(table)).hasSameElementsAs(before));
    twins.assertSame();
  }

  @Test
  void aCallUnderWhichTheColumnsChangeCommitsNothing() {
    Twins twins = loaded(KEYED);
    FileStoreTable table = twins.spillwayTable();
    List<Path> before = TableFiles.onDisk(table);
    SparkSession spark =
        FaultyFileSystem.mount(TestSpark.spillway(), FaultyFileSystem.class, TestSpark.warehouse());
    String call = COMPACT.formatted("").replace("$t", twins.spillwayName());
    AtomicInteger files = new AtomicInteger();
    FaultyFileSystem.install(
        (operation, path) -> {
          if (path.contains("/bucket-") && files.incrementAndGet() == 1) {
            twins.stockSession().sql("ALTER TABLE " + twins.spillwayName() + " ADD COLUMN n INT");
          }
        });
    try {
      assertThatThrownBy(() -> spark.sql(call)).hasMessageContaining("its columns changed");
    } finally {
      FaultyFileSystem.heal();
    }
    assertThat(TableFiles.onDisk(table)).hasSameElementsAs(before);

    spark.sql(call);
    assertThat(compactedBySpillway(twins.spillwayTable())).containsOnly(true);
  }

  /** Twins with three overlapping commits that nothing has compacted. */
  private static Twins loaded(String properties) {
    Twins twins = Twins.create(COLUMNS + "TBLPROPERTIES ('write-only'='true', " + properties + ")");
    for (int commit = 0; commit < 3; commit++) {
      // The same writer for both, so that both compactions start from the same files.
      String statement = insert(commit);
      twins.write((session, table) -> twins.spillwaySession().sql(statement.replace("$t", table)));
    }
    return twins;
  }

  private static String insert(int commit) {
    return "INSERT INTO $t SELECT CAST(id AS INT), 'v%d', CAST(id %% 2 AS INT) FROM range(%d, %d, 1, 1)"
        .formatted(commit, 50 * commit, 50 * commit + 200);
  }

  private static List<Boolean> compactedBySpillway(FileStoreTable table) {
    return TableFiles.live(table).stream()
        .filter(entry -> entry.file().fileSource().orElseThrow() == FileSource.COMPACT)
        .map(entry -> TableFiles.isSpillways(table, entry))
        .toList();
  }

  private static List<String> layout(FileStoreTable table) {
    return TableFiles.live(table).stream()
        .map(
            entry ->
                List.of(
                        entry.partition().getInt(0),
                        entry.bucket(),
                        entry.totalBuckets(),
                        entry.level(),
                        entry.file().fileSource(),
                        entry.file().rowCount(),
                        String.valueOf(entry.file().writeCols()),
                        entry.file().minSequenceNumber(),
                        entry.file().maxSequenceNumber())
                    .toString())
        .sorted()
        .toList();
  }
}
