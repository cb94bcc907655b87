package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Paimon and Spark plan around a scan stays as it is. */
class ScanPlansTest {
  private static final String ADAPTIVE = "spark.sql.adaptive.enabled";

  private final Scans scans =
      new Scans()
          .given(
              "CREATE TABLE $t PARTITIONED BY (p) AS SELECT id AS k, id % 4 AS p FROM range(0, 100, 1, 1)");

  @Test
  void filtersAndMetricsAreStocks() {
    String sql = "SELECT k FROM $t WHERE p < 2 AND k > 5";
    Dataset<Row> stock = scans.stock(sql);
    stock.collectAsList();
    BatchScanExec expected = Scans.scansOf(stock).get(0);
    BatchScanExec scan = Scans.scansOf(scans.assertDecoded(sql)).get(0);

    assertThat(scan.scan().description())
        .isEqualTo(expected.scan().description() + ", SpillwayScan")
        .contains("PartitionFilters", "DataFilters");
    assertThat(expected.metrics().keySet().subsetOf(scan.metrics().keySet())).isTrue();
    assertThat(metric(scan, "numOutputRows")).isEqualTo(46);
    assertThat(metric(scan, "skippedRows")).isEqualTo(metric(expected, "numOutputRows") - 46);
    for (String name :
        List.of("numSplits", "partitionSize", "resultedTableFiles", "skippedTableFiles")) {
      assertThat(metric(scan, name)).as(name).isPositive().isEqualTo(metric(expected, name));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void aRuntimeFilterPrunesPartitions(String adaptive) {
    scans
        .set(ADAPTIVE, adaptive)
        .given("CREATE TABLE $t_dim AS SELECT id AS p, string(id) AS name FROM range(0, 4, 1, 1)");
    Dataset<Row> join =
        scans.assertDecoded(
            "SELECT /*+ BROADCAST(d) */ k FROM $t f JOIN $t_dim d ON f.p = d.p WHERE name = '1'");

    BatchScanExec facts = Scans.scansOf(join).get(0);
    assertThat(facts.scan().description()).contains("RuntimePartitionFilters");
    assertThat(metric(facts, "numOutputRows")).isEqualTo(25);
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void equalScansShareAnExchange(String adaptive) {
    scans.set(ADAPTIVE, adaptive);
    Dataset<Row> join =
        scans.assertDecoded("SELECT /*+ MERGE(a) */ a.p, b.p FROM $t a JOIN $t b ON a.k = b.k");
    assertThat(nodeNames(join)).contains("ReusedExchange");
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void aBucketedJoinNeedsNoShuffle(String adaptive) {
    scans
        .set(ADAPTIVE, adaptive)
        .set("spark.sql.sources.v2.bucketing.enabled", "true")
        .set("spark.paimon.scan.preserve-data-grouping", "true");
    for (String side : List.of("$t_a", "$t_b")) {
      scans.given(
          "CREATE TABLE "
              + side
              + " TBLPROPERTIES ('primary-key'='k', 'bucket'='2') AS SELECT * FROM $t");
    }
    scans.given("INSERT INTO $t_a VALUES (7, 70), (-1, 0)");
    Dataset<Row> join =
        scans.assertDecoded("SELECT /*+ MERGE(a) */ * FROM $t_a a JOIN $t_b b USING (k)");
    assertThat(nodeNames(join)).contains("SortMergeJoin").doesNotContain("Exchange");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT k FROM $t ORDER BY k LIMIT 3 | it has a LIMIT",
        "SELECT k, __paimon_file_path FROM $t | it reads a metadata column",
        "SELECT sum(1) FROM $t | it reads no column",
        "SELECT k FROM $t_orc | FILE_FORMAT: the table has orc files"
      })
  void theRestIsLeftToStockAndExplainSaysWhy(String sql, String reason) {
    scans.given("CREATE TABLE $t_orc TBLPROPERTIES ('file.format'='orc') AS SELECT 1 AS k");
    assertThat(Scans.scansOf(scans.assertSameRows(sql)))
        .isNotEmpty()
        .noneMatch(BatchScanExec::supportsColumnar);
    assertThat(scans.spillway("EXPLAIN " + sql).first().getString(0))
        .contains("StockPaimonScan: [" + reason + "]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"SELECT file_path FROM `$t$files`", "SELECT count(*) FROM $t"})
  void whatReadsNoDataFileIsUntouched(String sql) {
    assertThat(Scans.scansOf(scans.assertSameRows(sql))).noneMatch(BatchScanExec::supportsColumnar);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT a.v, b.v FROM $t_two $1 a JOIN $t_two b USING (k)",
        "SELECT b.v, a.v FROM $t_two a JOIN $t_two $1 b USING (k)",
        "SELECT a.v, b.v FROM $t_two $1 a JOIN $t_two WITH ('scan.snapshot-id' = '2') b USING (k)",
        "SELECT (SELECT max(v) FROM $t_two $1), v FROM $t_two",
        "SELECT a.v, b.v FROM $t_two WITH ('changelog-producer' = 'on-read', 'incremental-between' = '0,1') a, $t_two b",
        "WITH old AS (FROM $t_two $1) SELECT old.v, $t_two.v FROM old JOIN $t_two USING (k)"
      })
  void eachScanOfATableHasItsOwnOptions(String sql) {
    scans.given(
        "CREATE TABLE $t_two TBLPROPERTIES ('primary-key'='k', 'bucket'='1') AS SELECT 1 AS k, 10 AS v",
        "INSERT INTO $t_two VALUES (1, 20)");
    assertThat(scans.rows(sql.replace("$1", "WITH ('scan.snapshot-id' = '1')")))
        .containsExactly("[10, 20]");
  }

  @Test
  void aMergeCanReadAnOlderSnapshotOfItsTarget() {
    scans.given(
        "CREATE TABLE $t_two TBLPROPERTIES ('primary-key'='k', 'bucket'='1') AS SELECT 1 AS k, 10 AS v",
        "INSERT INTO $t_two VALUES (1, 20)");
    scans.spillway(
        "MERGE INTO $t_two t USING (FROM $t_two WITH ('scan.snapshot-id' = '1')) s ON t.k = s.k"
            + " WHEN MATCHED THEN UPDATE SET v = t.v + s.v");
    assertThat(scans.rows("SELECT k, v FROM $t_two")).containsExactly("[1, 30]");
  }

  @Test
  void aFilterThatSparkCannotCompileWithTheScanSeesViews() {
    scans.set("spark.sql.codegen.maxFields", "1");
    Dataset<Row> query = scans.assertSameRows("SELECT * FROM $t WHERE k % 7 = p");

    assertThat(Scans.metric(query, "decodedRows")).isEqualTo(100);
    assertThat(nodeNames(query)).doesNotContain("ColumnarToRow");
  }

  @Test
  void explainShowsItAndTheSettingTurnsItOff() {
    String explain = "EXPLAIN SELECT p, sum(k) FROM $t GROUP BY p";
    assertThat(scans.spillway(explain).first().getString(0)).contains("SpillwayScan");
    scans.set("spark.spillway.scan.enabled", "false");
    assertThat(scans.spillway(explain).first().getString(0))
        .contains("PaimonScan")
        .doesNotContain("SpillwayScan");
  }

  @Test
  void anInsertFromTableToTableTakesBatches() {
    scans.given("CREATE TABLE $t_copy (k BIGINT, p BIGINT)");
    assertThat(scans.spillway("EXPLAIN INSERT INTO $t_copy SELECT * FROM $t").first().getString(0))
        .contains("input: batches")
        .doesNotContain("ColumnarToRow");
    scans.spillway("INSERT INTO $t_copy SELECT * FROM $t");
    assertThat(scans.stock("SELECT * FROM $t_copy").collectAsList())
        .containsExactlyInAnyOrderElementsOf(scans.stock("SELECT * FROM $t").collectAsList());
  }

  private static long metric(BatchScanExec scan, String name) {
    return scan.metrics().apply(name).value();
  }

  private static List<String> nodeNames(Dataset<Row> query) {
    return Scans.nodes(query.queryExecution().executedPlan()).map(SparkPlan::nodeName).toList();
  }
}
