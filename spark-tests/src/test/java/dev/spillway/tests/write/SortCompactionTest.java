package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spillway.SpillwayException;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code sys.compact} with an order. */
class SortCompactionTest {
  private static final String SORT =
      "CALL sys.compact(table => '$t', order_strategy => '%s', order_by => '%s'%s)";

  /** The points of a grid of 16 by 16, in no order. */
  private static final String GRID =
      "SELECT %s x, %s y FROM (SELECT id DIV 16 a, id %% 16 b FROM range(0, 256, 1, 1)"
          + " ORDER BY hash(id))";

  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("sorted");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          order  | string(a)                | nullif(b, 3)
          zorder | int(a - 8)               | tinyint(b * 9 - 70)
          zorder | a * -100000000000        | smallint(b)
          zorder | double(a - 8)            | float(b / 3)
          zorder | concat('prefixed', a)    | binary(concat('prefixed', b))
          zorder | timestamp_seconds(a * 7) | b + 5
          """)
  void theOrderIsPaimons(String strategy, String x, String y) {
    Twins twins =
        Twins.create(
            "TBLPROPERTIES ('zorder.var-length-contribution'='12') AS " + GRID.formatted(x, y));
    twins.set("spark.sql.shuffle.partitions", "1");

    twins.sql(SORT.formatted(strategy, "x,y", "")).assertSameAndColumnar().assertSameHistory();

    assertThat(inOrder(twins.spillwaySession(), twins.spillwayName()))
        .isEqualTo(inOrder(twins.stockSession(), twins.stockName()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          int(a - 8)                           | x                 | date_from_unix_date(int(b - 8)) | unix_date(y)
          CAST(a AS DECIMAL(20, 2))            | int(x)            | b                               | int(y)
          to_timestamp_ntz(timestamp_seconds(a)) | int(timestamp(x)) | int(b)                        | y
          """)
  void eachStepOfAHilbertCurveGoesToANeighbour(String x, String a, String y, String b) {
    sql("CREATE TABLE $t AS " + GRID.formatted(x, y));
    session.conf().set("spark.sql.shuffle.partitions", 1);
    sql(SORT.formatted("hilbert", "x, y", ""));

    List<Row> points = session.table(table).selectExpr(a, b).collectAsList();
    assertThat(points).hasSize(256);
    int jumps = 0;
    for (int i = 1; i < points.size(); i++) {
      int across = Math.abs(points.get(i).getInt(0) - points.get(i - 1).getInt(0));
      int along = Math.abs(points.get(i).getInt(1) - points.get(i - 1).getInt(1));
      jumps += across + along == 1 ? 0 : 1;
    }
    // A grid around zero lies in all four quarters, between which the curve leaves it.
    assertThat(jumps).isLessThanOrEqualTo(x.contains("- 8") ? 3 : 0);
  }

  /** Paimon's own curves fail on a DATE under ANSI. */
  @ParameterizedTest
  @ValueSource(strings = {"zorder", "hilbert"})
  void aFilterOnEitherColumnSkipsFiles(String strategy) {
    sql(
        "CREATE TABLE $t TBLPROPERTIES ('target-file-row-num'='16') AS "
            + GRID.formatted("int(a)", "date_from_unix_date(int(b))"));
    session.conf().set("spark.sql.shuffle.partitions", 1);
    sql(SORT.formatted(strategy, "x,y", ""));

    assertThat(filesRead(session, table, 0, 5)).isEqualTo(4);
    assertThat(filesRead(session, table, 1, 5)).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'dynamic-partition-overwrite'='false', 'partition.sink-strategy'='hash'",
        "'deletion-vectors.enabled'='true'",
        "'row-tracking.enabled'='true'"
      })
  void nothingButTheOrderChanges(String options) {
    sql(
        "CREATE TABLE $t (k INT, v INT, c CHAR(2), p STRING) PARTITIONED BY (p) TBLPROPERTIES ("
            + options
            + ")");
    for (int i = 0; i < 2; i++) {
      sql(
          "INSERT INTO $t SELECT -id, NULL, 'c', array('', NULL, 'x')[id % 3] FROM range(0, 12, 1, 1)");
    }
    sql("DELETE FROM $t WHERE k IN (-1, -2)");
    sql("ALTER TABLE $t ALTER COLUMN v SET DEFAULT 70");
    String query =
        "SELECT *%s FROM %s"
            .formatted(options.contains("row-") ? ", _ROW_ID, _SEQUENCE_NUMBER" : "", table);
    List<String> before = Twins.rows(session, query);
    FileStoreTable loaded = TestSpark.table(table);
    long last = loaded.latestSnapshot().orElseThrow().id();

    sql(SORT.formatted("order", "k", ", where => \"p IS NULL OR p = ''\""));

    assertThat(Twins.rows(session, query)).isEqualTo(before);
    assertThat(TableFiles.writtenAfter(loaded, last))
        .allMatch(file -> TableFiles.isSpillways(loaded, file))
        .extracting(
            file ->
                file.partition().isNullAt(0) ? "null" : file.partition().getString(0).toString())
        .containsOnly("null", "");
    assertThat(session.table(table).where("p = ''").select("k").collectAsList())
        .extracting(row -> row.getInt(0))
        .hasSize(8)
        .startsWith(-9, -9);
    assertThat(session.sql("SELECT * FROM `" + table + "$table_indexes`").count())
        .isEqualTo(options.contains("vectors") ? 1 : 0);
  }

  /** The buffer is small, so each task merges runs from disk. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachTaskGetsOneRangeOfAboutTheSameSize(boolean inColumns) {
    sql(
        "CREATE TABLE $t TBLPROPERTIES ('write-buffer-size'='256kb') AS SELECT int(id * 7919 % 60000) k, repeat('v', int(id % 9)) v FROM range(0, 60000, 1, 3)");
    session.conf().set("spark.sql.shuffle.partitions", 3);
    session.conf().set("spark.sql.adaptive.enabled", false);
    session.conf().set("spark.spillway.scan.enabled", inColumns);

    sql(SORT.formatted("order", "k", ""));

    List<Row> files =
        session
            .sql(
                "SELECT count(*), every(k = least + n) FROM (SELECT *, min(k) OVER (PARTITION BY f) least FROM (SELECT k, __paimon_file_path f, __paimon_row_index n FROM %s)) GROUP BY f"
                    .formatted(table))
            .collectAsList();
    assertThat(files)
        .hasSize(3)
        .allSatisfy(
            file -> {
              assertThat(file.getLong(0)).isBetween(15_000L, 25_000L);
              assertThat(file.getBoolean(1)).as("no gap and no row out of order").isTrue();
            });
    assertThat(session.table(table).select("k").distinct().count()).isEqualTo(60_000);
  }

  @Test
  void aCallThatCannotSortSaysWhy() {
    sql("CREATE TABLE $t (k INT, m MAP<INT, INT>, a ARRAY<INT>, p INT) PARTITIONED BY (p)");
    sql(SORT.formatted("zorder", "k", ""));
    assertThat(TestSpark.table(table).latestSnapshot()).isEmpty();
    for (String[] call : new String[][] {{"order", "m"}, {"zorder", "a"}, {"hilbert", "gone"}}) {
      assertThatThrownBy(() -> sql(SORT.formatted(call[0], call[1], "")))
          .isInstanceOf(SpillwayException.class)
          .hasMessageContaining("by '" + call[1] + "'");
    }
    for (String wrong :
        List.of(
            SORT.formatted("order", "p", ""),
            SORT.formatted("order", "", ""),
            SORT.formatted("", "k", ""),
            SORT.formatted("best", "k", ""),
            SORT.formatted("order", "k", ", partition_idle_time => '1d'"))) {
      Throwable paimons = catchThrowable(() -> TestSpark.stock().sql(wrong.replace("$t", table)));
      assertThatThrownBy(() -> TestSpark.spillway().sql(wrong.replace("$t", table)))
          .hasMessage(paimons.getMessage());
    }
  }

  @Test
  void aDatabaseIsCompactedTableByTable() throws IOException {
    sql("CREATE DATABASE $t");
    for (String name : List.of("`a-1`", "orc", "spared", "failing")) {
      String more = name.equals("orc") ? ", 'file.format'='orc'" : "";
      sql(
          "CREATE TABLE $t.%s (k INT, p INT) PARTITIONED BY (p) TBLPROPERTIES ('primary-key'='k,p'%s)"
              .formatted(name, more));
      sql("INSERT INTO $t." + name + " VALUES (1, 1)");
      sql("INSERT INTO $t." + name + " VALUES (1, 1)");
    }
    Files.delete(TableFiles.onDisk(TestSpark.table(table, "failing")).get(0));
    String call =
        "CALL sys.compact_database(including_databases => '$t', excluding_tables => '.*spared',"
            + " options => 'data-file.prefix=new-')";

    assertThat(Twins.rows(session, call.replace("$t", table)))
        .containsExactly("['Compact database finished. Success: 2, Failed: 1']");

    String files = "SELECT file_path LIKE '%%/new-%%' FROM " + table + ".`%s$files`";
    assertThat(Twins.rows(session, files.formatted("orc"))).containsExactly("[true]");
    assertThat(Twins.rows(session, files.formatted("spared")))
        .containsExactly("[false]", "[false]");
    FileStoreTable ours = TestSpark.table(table, "a-1");
    assertThat(TableFiles.live(ours))
        .singleElement()
        .matches(file -> file.fileName().startsWith("new-") && TableFiles.isSpillways(ours, file));
  }

  /** How many files a scan plans for one value of an INT or DATE column. */
  static long filesRead(SparkSession session, String name, int column, int value) {
    SparkSession.setActiveSession(session);
    FileStoreTable table = TestSpark.table(name);
    return table
        .newSnapshotReader()
        .withFilter(new PredicateBuilder(table.rowType()).equal(column, value))
        .read()
        .dataSplits()
        .stream()
        .mapToLong(split -> split.dataFiles().size())
        .sum();
  }

  private static List<String> inOrder(SparkSession session, String table) {
    return session.table(table).collectAsList().stream().map(Twins::render).toList();
  }

  private void sql(String statement) {
    session.sql(statement.replace("$t", table));
  }
}
