package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.execution.CommandResultExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables with {@code clustering.columns}, which are sorted by each write or by compaction. */
class ClusteringTest {
  private static final String COLUMNS = "(x INT, y INT, p INT) PARTITIONED BY (p) TBLPROPERTIES ";
  private static final String GRID =
      "INSERT INTO $t SELECT hash DIV 16, hash % 16, 0"
          + " FROM (SELECT id * 37 % 256 hash FROM range(0, 256, 1, 2))";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'clustering.columns'='y'",
        "'sink.clustering.by-columns'='x, y', 'partition.sink-strategy'='hash'",
        "'clustering.columns'='x,y', 'clustering.strategy'='hilbert'",
        "'clustering.columns'='x,y', 'clustering.incremental'='true',"
            + " 'clustering.incremental.optimize-write'='true'"
      })
  void aFilterReadsAsFewFilesAsAfterPaimonsWrite(String options) {
    Twins twins = Twins.create(COLUMNS + "('target-file-row-num'='16', " + options + ")");

    twins.sql(GRID).assertSameAndColumnar().assertSameHistory();

    assertThat(SortCompactionTest.filesRead(twins.spillwaySession(), twins.spillwayName(), 1, 5))
        .isLessThanOrEqualTo(4)
        .isLessThanOrEqualTo(
            SortCompactionTest.filesRead(twins.stockSession(), twins.stockName(), 1, 5));
  }

  @Test
  void aStatementSortsItsRowsAndCountsThemOnce() {
    Twins twins = Twins.create(COLUMNS + "('target-file-row-num'='16', 'clustering.columns'='y')");
    twins.sql(GRID);
    var session = twins.spillwaySession();

    var plan = session.sql("UPDATE " + twins.spillwayName() + " SET y = x").queryExecution();

    var node = ((CommandResultExec) plan.executedPlan()).commandPhysicalPlan();
    assertThat(node.metrics().apply("numUpdatedRows").value()).isEqualTo(256);
    assertThat(SortCompactionTest.filesRead(session, twins.spillwayName(), 1, 5)).isOne();
  }

  @Test
  void aMergedSchemaKeepsTheClustering() {
    Twins twins = Twins.create(COLUMNS + "('target-file-row-num'='16', 'clustering.columns'='y')");
    twins.set("spark.paimon.write.merge-schema", "true");

    twins.sql(
        "INSERT INTO $t BY NAME SELECT 'n' n, int(id % 16) y, 0 p, int(id) x FROM range(256)");

    twins.assertSameAndColumnar();
    assertThat(SortCompactionTest.filesRead(twins.spillwaySession(), twins.spillwayName(), 1, 5))
        .isOne();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'deletion-vectors.enabled'='true'",
        "'clustering.incremental.mode'='local-sort', 'clustering.history-partition.limit'='1',"
            + " 'clustering.history-partition.idle-to-full-sort'='1d'"
      })
  void incrementalClusteringFillsTheLevelsAsPaimonDoes(String options) {
    Twins twins =
        Twins.create(
            COLUMNS
                + "('clustering.columns'='x,y', 'clustering.incremental'='true', 'target-file-row-num'='64', "
                + options
                + ")");
    String compact = "CALL sys.compact(table => '$t')";
    twins.sql(compact).sql(GRID).assertSameAndColumnar();

    for (String step :
        List.of(
            compact,
            "DELETE FROM $t WHERE x = 1 AND y = 1",
            "INSERT INTO $t VALUES (1, 1, 0), (2, 2, 1)",
            compact,
            compact.replace(")", ", compact_strategy => 'full')"))) {
      twins.sql(step).assertSame().assertSameHistory();
      assertThat(levels(twins.spillwayTable())).as(step).isEqualTo(levels(twins.stockTable()));
    }

    FileStoreTable ours = twins.spillwayTable();
    assertThat(TableFiles.live(ours))
        .allMatch(file -> file.level() > 0 && TableFiles.isSpillways(ours, file));
    assertThat(SortCompactionTest.filesRead(twins.spillwaySession(), twins.spillwayName(), 1, 5))
        .isLessThanOrEqualTo(
            SortCompactionTest.filesRead(twins.stockSession(), twins.stockName(), 1, 5));
  }

  private static List<String> levels(FileStoreTable table) {
    return TableFiles.live(table).stream()
        .map(file -> file.partition().getInt(0) + " at " + file.level())
        .distinct()
        .sorted()
        .toList();
  }
}
