package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each way in which a job reads the changelog of {@code lookup} works on an on-read twin. */
class LookupTwinsTest {
  /** A table, and its latest snapshot before an update, an insert and a delete. */
  private record Twin(SqlTable table, long start) {
    static Twin with(String producer) {
      SqlTable table = SqlTable.keyValue(producer);
      table.insert("(1, 4), (2, 2)");
      long start = table.latest();
      table.insert("(1, 5), (3, 3)");
      table.sql("DELETE FROM $t WHERE k = 2");
      table.paimon().createTag("start", start);
      table.paimon().createTag("end", table.latest());
      return new Twin(table, start);
    }

    String ids() {
      return start + "," + table.latest();
    }

    String times() {
      return table.paimon().snapshot(start).timeMillis() + "," + Long.MAX_VALUE / 100;
    }

    DataFrameReader read(String option, String range) {
      table.sql("SELECT 1");
      return table.spark.read().format("paimon").option(option, range);
    }

    String named(String suffix) {
      return "`" + table.name + suffix + "`";
    }
  }

  private static final Twin LOOKUP = Twin.with("'changelog-producer'='lookup'");
  private static final Twin REBUILT = Twin.with(ON_READ);
  private static final String BETWEEN = "incremental-between";

  private static List<String> same(String suffix, BiFunction<Twin, String, Dataset<Row>> read) {
    Dataset<Row> expected = read.apply(LOOKUP, LOOKUP.named(suffix));
    Dataset<Row> actual = read.apply(REBUILT, REBUILT.named(suffix));
    assertThat(actual.schema()).isEqualTo(expected.schema());
    List<String> rows = text(actual);
    assertThat(rows).isNotEmpty().containsExactlyInAnyOrderElementsOf(text(expected));
    return rows;
  }

  @ParameterizedTest
  @ValueSource(strings = {"$audit_log", "$binlog"})
  void incrementalReadsGiveTheChangelog(String suffix) {
    same(suffix, (twin, name) -> twin.read(BETWEEN, twin.ids()).table(name));
    same(suffix, (twin, name) -> twin.read(BETWEEN + "-timestamp", twin.times()).table(name));
    same(
        suffix,
        (twin, name) ->
            twin.read(BETWEEN, "start,end")
                .option(BETWEEN + "-tag-to-snapshot", true)
                .option(BETWEEN + "-scan-mode", "changelog")
                .table(name));
  }

  @Test
  void theRangeMayComeByPathOrFromTheSession() {
    assertThat(
            same(
                "",
                (twin, name) ->
                    twin.read(BETWEEN, twin.ids())
                        .option("read.changelog", true)
                        .load(twin.table.path())))
        .containsExactly("-U,1,4", "+U,1,5", "+I,3,3", "-D,2,2");
    same(
        "$audit_log",
        (twin, name) -> {
          twin.table.spark.conf().set("spark.paimon." + BETWEEN, twin.ids());
          try {
            return twin.table.sql("SELECT * FROM " + name + " WHERE rowkind <> '+I'");
          } finally {
            twin.table.spark.conf().unset("spark.paimon." + BETWEEN);
          }
        });
  }

  /** Under {@code lookup} the retracted rows come too, with nothing to tell them from the rest. */
  @Test
  void withoutAKindColumnOnlyNewRowsShow() {
    assertThat(text(REBUILT.read(BETWEEN, REBUILT.ids()).table(REBUILT.table.name)))
        .containsExactly("1,5", "3,3");
  }

  @Test
  void aStreamOfTheBinlogPairsTheImages() throws Exception {
    List<List<String>> rows = new ArrayList<>();
    for (Twin twin : List.of(LOOKUP, REBUILT)) {
      var reader = twin.table.readStream().option("scan.snapshot-id", twin.start + 1);
      rows.add(new Subscriber(() -> reader.table(twin.named("$binlog"))).drain());
    }
    assertThat(rows.get(1)).hasSize(3).containsExactlyInAnyOrderElementsOf(rows.get(0));
  }

  @Test
  void theBinlogHoldsPaddedAndNestedValues() {
    SqlTable table =
        SqlTable.create(
            "(k INT, c CHAR(2), s STRUCT<a: ARRAY<STRING>, d: DECIMAL(20, 1)>, m MAP<INT, DATE>)",
            "'primary-key'='k', 'bucket'='1', " + ON_READ);
    table.insert(
        "(1, 'a', (array('x'), 1.5), map(1, DATE '2026-01-31'))",
        "(1, 'b', (array('y'), 2), NULL)");
    var binlog = table.spark.read().option(BETWEEN, "1,2").table("`" + table.name + "$binlog`");
    assertThat(text(binlog.selectExpr("rowkind", "string(struct(c, s, m))")))
        .containsExactly("+U,{[a , b ], [{[x], 1.5}, {[y], 2.0}], [{1 -> 2026-01-31}, null]}");
  }

  @Test
  void whatNeverReadAChangelogStaysPaimons() {
    String log = REBUILT.named("$audit_log");
    for (Dataset<Row> rows :
        List.of(
            REBUILT.read(BETWEEN, REBUILT.ids()).option(BETWEEN + "-scan-mode", "delta").table(log),
            REBUILT.read(BETWEEN, "start,end").table(log))) {
      assertThat(text(rows)).contains("+I,1,5").doesNotContain("-U,1,4");
    }
    assertThat(text(REBUILT.read(BETWEEN, "2,2").table(log))).isEmpty();
    assertThatThrownBy(() -> REBUILT.read(BETWEEN, "start,2").table(log))
        .hasMessageContaining("two snapshot ids or two tags");
  }
}
