package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** A scan that filters before it decodes leaves out no row that Spark would keep. */
class ScanFiltersTest {
  private static final List<String> FILTERS =
      """
      d = 0
      d = -0.0D
      d < 0
      d <= -0.0D
      d >= 0
      d <> 0
      d > 1e300
      d = double('NaN')
      d < double('NaN')
      d IN (0, double('NaN'))
      f = 0.1F
      f > 0.1
      NOT (i <=> 1)
      i NOT IN (1, 2)
      i NOT IN (1, NULL)
      i IN (1, NULL)
      i IS NULL OR s = 'é'
      i >= 9223372036854775807
      i <= 9223372036854775807
      i > -9223372036854775808
      NOT (i BETWEEN 1 AND 2)
      i = 1 OR length(s) = 0
      s > 'z'
      s LIKE 'a%'
      s LIKE '%b'
      s LIKE 'a_'
      s NOT LIKE 'a%'
      s = ''
      s = 'AB' COLLATE UTF8_LCASE
      c = 'a'
      n > 1.005
      n = 1.5
      w < -1
      w >= 99999999999999999999.5
      t > TIMESTAMP '1969-12-31 23:59:59.999999'
      r.x = 1
      r.x IS NULL
      r IS NULL
      b
      NOT b"""
          .lines()
          .toList();

  private final Scans scans = new Scans();

  @Test
  void everyKindOfComparisonAtItsEdges() {
    scans
        .set("spark.sql.adaptive.enabled", "false")
        .set("spark.sql.codegen.wholeStage", "false")
        .set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
        .given(
            "CREATE TABLE $t (k INT, d DOUBLE, f FLOAT, i BIGINT, s STRING, c CHAR(2), n DECIMAL(5,2), w DECIMAL(30,1), t TIMESTAMP, r STRUCT<x: INT>, b BOOLEAN) TBLPROPERTIES ('parquet.page.row.count.limit'='1')");
    scans.spillway(
        """
        INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM VALUES
        (1, 0D, 0.1F, 1L, 'ab', 'a', 1.5, -2.0, timestamp_micros(0), struct(1), true),
        (2, -0.0D, -0.0F, 2L, 'é', 'ab', 1.01, 99999999999999999999.5, timestamp_micros(-1), struct(2), false),
        (3, double('NaN'), float('NaN'), 9223372036854775807L, '', '', 1.0, -1.0, timestamp_micros(-2), struct(int(NULL)), true),
        (4, -1D, 0.2F, -9223372036854775808L, 'b', 'b', -1.5, 0.0, timestamp_micros(1), struct(1), false),
        (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)""");
    // As a column and not a filter, a condition is Spark's alone to judge.
    List<Row> verdicts =
        scans.stock("SELECT k, " + String.join(", ", FILTERS) + " FROM $t").collectAsList();
    List<String> expected = new ArrayList<>();
    for (Row row : verdicts) {
      IntStream.range(0, FILTERS.size())
          .filter(i -> Boolean.TRUE.equals(row.get(i + 1)))
          .forEach(i -> expected.add(FILTERS.get(i) + " keeps " + row.get(0)));
    }
    Dataset<Row> query =
        scans.spillway(
            IntStream.range(0, FILTERS.size())
                .mapToObj(i -> "SELECT %d, k FROM $t WHERE %s".formatted(i, FILTERS.get(i)))
                .collect(Collectors.joining(" UNION ALL ")));

    assertThat(
            query.collectAsList().stream()
                .map(row -> FILTERS.get(row.getInt(0)) + " keeps " + row.get(1)))
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(Scans.metric(query, "skippedRows")).isGreaterThan(100);
  }

  @Test
  void onlyTheRowsThatPassAreDecoded() {
    scans.given(
        "CREATE TABLE $t TBLPROPERTIES ('deletion-vectors.enabled'='true') AS SELECT id, int(id % 1000) AS n, array(id) AS a FROM range(0, 50000, 1, 1)",
        "DELETE FROM $t WHERE id = 7");
    Dataset<Row> query = scans.assertDecoded("SELECT * FROM $t WHERE n = 7");

    assertThat(Scans.metric(query, "decodedRows")).isEqualTo(49);
    assertThat(Scans.metric(query, "skippedRows")).isEqualTo(50_000 - 49);
  }
}
