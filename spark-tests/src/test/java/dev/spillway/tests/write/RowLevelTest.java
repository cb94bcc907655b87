package dev.spillway.tests.write;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.tests.TestSpark;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What random histories do not reach in UPDATE, DELETE and MERGE. */
class RowLevelTest {
  private static final String KEYED = "'primary-key'='k', 'bucket'='1'";
  private static final String COPY_ON_WRITE = "'bucket'='-1'";
  private static final String VECTORS = "'deletion-vectors.enabled'='true'";
  private static final String TRACKED = "'row-tracking.enabled'='true'";
  private static final String FILL = "INSERT INTO $t SELECT id, id FROM range(0, 8, 1, 1)";
  private static final String TWICE =
      "MERGE INTO $t t USING (VALUES (1, 5), (1, 6), (9, 9) AS x(k, v)) s ON t.k = s.k ";

  private static final AtomicInteger READINGS = new AtomicInteger();
  private static final AtomicBoolean INTERFERED = new AtomicBoolean();

  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("rows");

  @ParameterizedTest
  @ValueSource(strings = {KEYED, COPY_ON_WRITE, VECTORS})
  void aRepeatedMatchFailsEvenForALoneDeleteAndLeavesNothing(String options) {
    fill(options);
    assertThatThrownBy(() -> sql(TWICE + "WHEN MATCHED THEN DELETE"))
        .isInstanceOf(SpillwayException.class)
        .hasMessageContaining("match more than one source rows");
    assertThat(TableFiles.onDisk(TestSpark.table(table))).hasSize(1);
    assertThat(session.sparkContext().getPersistentRDDs().size()).isZero();
  }

  @Test
  void sparksOwnPlanLetsALoneDeleteMatchTwice() {
    var twins = filledTwins(COPY_ON_WRITE, true);
    twins.bySpillway(TWICE + "WHEN MATCHED THEN DELETE");
    assertThat(twins.rows()).hasSize(7).doesNotContain("[1,1]");
  }

  /** Paimon's own copy-on-write would keep row 1 twice. */
  @Test
  void withoutAClauseForMatchesARowMayHaveMany() {
    fill(COPY_ON_WRITE);
    sql(TWICE + "WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND k > 1 THEN DELETE");
    assertThat(rows()).containsExactly("[0, 0]", "[1, 1]", "[9, 9]");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, COPY_ON_WRITE})
  void aMergeAddsColumnsOnlyIfItsMatchesAreSound(String options) {
    var twins = filledTwins(options, false);
    twins.twins().set("spark.paimon.write.merge-schema", "true");
    String merge =
        "MERGE INTO $t t USING (VALUES %s AS x(k, v, w)) s ON t.k = s.k"
            + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";
    String repeated =
        merge.formatted("(1, 5, 'a'), (1, 6, 'b')").replace("$t", twins.twins().spillwayName());
    assertThatThrownBy(() -> twins.twins().spillwaySession().sql(repeated))
        .hasMessageContaining("more than one source rows");
    assertThat(twins.twins().spillwayTable().rowType().getFieldCount()).isEqualTo(2);

    twins.bySpillway(merge.formatted("(1, 5, 'a'), (9, 6, 'b')"));
    assertThat(twins.rows()).contains("[0,0,null]", "[1,5,a]", "[9,6,b]");
  }

  @Test
  void aSourceThatChangesIsReadOnce() {
    fill(KEYED);
    READINGS.set(0);
    session
        .udf()
        .register(
            "next_key",
            (UDF1<Long, Integer>) id -> READINGS.incrementAndGet(),
            DataTypes.IntegerType);
    sql(
        "MERGE INTO $t t USING (SELECT next_key(id) k FROM range(0, 1, 1, 1)) s ON t.k = s.k"
            + " WHEN MATCHED THEN UPDATE SET v = -1 WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k, -2)");
    assertThat(READINGS).hasValue(1);
    assertThat(rows()).hasSize(8).contains("[1, -1]");
  }

  @Test
  void oddNamesNestedValuesSubqueriesAndATableAsItsOwnSource() {
    var twins =
        new RowLevelTwins(
            "(`a key` INT, `__row_id` BIGINT, n STRUCT<a: INT, b: ARRAY<STRING>>, c VARCHAR(5))"
                + " TBLPROPERTIES ('primary-key'='a key', 'bucket'='1')",
            false);
    twins
        .byPaimon("INSERT INTO $t SELECT id, 7, (id, array('x', null)), 'c' FROM range(6)")
        .bySpillway(
            "MERGE INTO $t t USING (SELECT * FROM $t WHERE n.a < 2) s ON t.`a key` = s.`a key` + 1"
                + " WHEN MATCHED THEN UPDATE SET t.n.a = s.n.a - 5, t.c = 'm'")
        .bySpillway("UPDATE $t SET n.b = null WHERE `a key` IN (SELECT n.a + 5 FROM $t)")
        .bySpillway("DELETE FROM $t WHERE `a key` = (SELECT max(`a key`) FROM $t)");
    assertThat(twins.columnarFiles()).isEqualTo(3);
  }

  @Test
  void aConditionWithoutAnEqualityAndAnEmptyTarget() {
    String merge =
        "MERGE INTO $t t USING (VALUES (1, 10), (5, 50) AS x(k, v)) s ON t.k BETWEEN s.k AND s.k + 1"
            + " WHEN MATCHED THEN UPDATE SET v = t.v + s.v WHEN NOT MATCHED THEN INSERT *";
    var twins = new RowLevelTwins("(k INT, v INT) TBLPROPERTIES (" + KEYED + ")", false);
    assertThat(twins.bySpillway(merge).bySpillway(merge).rows())
        .containsExactly("[1,20]", "[5,100]");
  }

  @Test
  void theDataFrameApiAndCharColumnsThatSparkDoesNotPad() {
    sql("CREATE TABLE $t (k INT, c CHAR(3)) TBLPROPERTIES (" + KEYED + ")");
    sql("INSERT INTO $t VALUES (1, 'a'), (2, 'b')");
    session.conf().set("spark.sql.readSideCharPadding", false);
    sql("DELETE FROM $t WHERE c = 'b'");
    session
        .sql("SELECT 1 k, 'm' c")
        .as("s")
        .mergeInto(table, col("s.k").equalTo(col(table + ".k")))
        .whenMatched()
        .updateAll()
        .merge();
    assertThat(rows()).containsExactly("[1, 'm  ']");
    var loaded = TestSpark.table(table);
    assertThat(TableFiles.live(loaded))
        .hasSize(3)
        .allMatch(file -> TableFiles.isSpillways(loaded, file));
  }

  @Test
  void aPathWriteAppliesRowKinds() {
    Twins twins = filledTwins(KEYED, false).twins().set("spark.paimon.write.merge-schema", "true");
    twins.write(
        (spark, name) ->
            spark
                .sql(
                    "VALUES (1, 1, 3Y), (2, 2, 1Y), (2, 20, 2Y), (3, 3, 1Y), (9, 9, 0Y) AS x(k, v, _row_kind_)")
                .coalesce(1)
                .write()
                .format("paimon")
                .mode("append")
                .save(TestSpark.table(name).location().toString()));
    assertThat(twins.assertSameAndColumnar().query("SELECT * FROM $t WHERE k IN (1, 2, 3, 9)"))
        .containsExactly("[2, 20]", "[9, 9]");
  }

  @Test
  void anEngineThatCannotDeleteKeysHasItsFilesRewritten() {
    var twins = filledTwins(KEYED + ", 'merge-engine'='partial-update'", false);
    twins.bySpillway("DELETE FROM $t WHERE v > 1");
    assertThat(twins.rows()).containsExactly("[0,0]", "[1,1]");
    assertThat(twins.columnarFiles()).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {"false|" + TRACKED, "true|" + TRACKED, "false|" + TRACKED + "," + VECTORS})
  void rowsKeepTheirIdsAndSequenceNumbersAsInPaimon(boolean v2, String options) {
    var twins = filledTwins(options, v2);
    twins
        .bySpillway("UPDATE $t SET v = -v WHERE k = 2")
        .bySpillway("DELETE FROM $t WHERE _ROW_ID = 3")
        .bySpillway(
            "MERGE INTO $t t USING (VALUES (4, 40), (9, 90) AS x(k, v)) s ON t.k = s.k"
                + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    // New ids are given in the order of files, which is not fixed.
    assertThat(twins.twins().query("SELECT k, least(_ROW_ID, 8), _SEQUENCE_NUMBER FROM $t"))
        .contains("[1, 1, 1]", "[2, 2, 2]", "[9, 8, 4]");
    assertThat(twins.columnarFiles()).isGreaterThan(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "parquet | UPDATE $t SET v = 9 WHERE _ROW_ID = 1",
        "orc | UPDATE $t SET v = 9 WHERE _ROW_ID = 1",
        "parquet | UPDATE $t SET v = 8 + _SEQUENCE_NUMBER WHERE k = 2",
        "parquet | UPDATE $t SET v = 9 WHERE _ROW_ID IN (SELECT id FROM range(1, 2))",
        "parquet | MERGE INTO $t USING (FROM range(1, 2)) ON _ROW_ID = id WHEN MATCHED THEN UPDATE SET v = 9",
        "orc | MERGE INTO $t USING (FROM range(1, 2)) ON _ROW_ID = id WHEN MATCHED THEN UPDATE SET v = 9",
        "parquet | MERGE INTO $t USING (FROM range(0, 3, 2)) ON _ROW_ID = id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = 9"
      })
  void aRowThatIsPickedByItsIdGetsANewSequenceNumber(String format, String statement) {
    SparkSession spark = TestSpark.spillway();
    String table = TestSpark.uniqueName("tracked");
    spark.conf().set("spark.paimon.write.use-v2-write", true);
    spark.sql(
        "CREATE TABLE %s TBLPROPERTIES (%s, 'file.format'='%s') AS SELECT id + 1 AS k, id AS v FROM range(0, 3, 1, 1)"
            .formatted(table, TRACKED, format));
    // Paimon's analysis of such an UPDATE fails a check that Spark makes only in tests.
    String testing = System.clearProperty("spark.testing");
    try {
      spark.sql(statement.replace("$t", table));
    } finally {
      System.setProperty("spark.testing", testing);
    }
    assertThat(spark.sql("SELECT k, v, _ROW_ID, _SEQUENCE_NUMBER FROM " + table).collectAsList())
        .map(row -> row.mkString(","))
        .containsExactlyInAnyOrder("1,0,0,1", "2,9,1,2", "3,2,2,1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "false|" + COPY_ON_WRITE,
        "true|" + COPY_ON_WRITE,
        "false|" + VECTORS,
        "true|" + VECTORS
      })
  void aConcurrentChangeToTheSameFileFailsTheStatementOrRunsItAgain(boolean v2, String options) {
    fill(options);
    sql("DELETE FROM $t WHERE k = 7");
    session.conf().set(Twins.USE_V2_WRITE, v2);
    INTERFERED.set(false);
    String name = table;
    session
        .udf()
        .register(
            "interfere", (UDF1<Integer, Integer>) v -> interfere(name), DataTypes.IntegerType);
    String update = "UPDATE $t SET v = interfere(v) WHERE k = 1";
    if (v2) {
      assertThatThrownBy(() -> sql(update)).hasStackTraceContaining("onflict");
    } else {
      sql(update);
    }
    assertThat(INTERFERED).isTrue();
    assertThat(rows()).hasSize(6).noneMatch(row -> row.startsWith("[1,"));
  }

  @Test
  void explainNamesThePlanAndStrictModeAllowsAFallback() {
    fill(VECTORS);
    assertThat(explain("UPDATE $t SET v = 1"))
        .contains("SpillwayRowLevel default." + table + ", UPDATE, deletion vectors");
    assertThat(explain("DELETE FROM $t WHERE v = 1")).contains(", DELETE, deletion vectors");
    assertThat(explain("DELETE FROM $t")).contains(", DELETE, whole partitions");

    sql("ALTER TABLE $t SET TBLPROPERTIES ('file.format'='orc', 'parquet.writer.version'='v2')");
    session.conf().set("spark.spillway.write.strict", true);
    for (boolean v2 : new boolean[] {false, true}) {
      session.conf().set(Twins.USE_V2_WRITE, v2);
      assertThat(explain("UPDATE $t SET v = v + 1"))
          .contains("StockPaimonWrite", "Remedy for FILE_FORMAT: ", "Remedy for PARQUET_OPTION: ");
      sql("UPDATE $t SET v = v + 10 WHERE k = 1");
    }
    assertThat(rows()).contains("[1, 21]");
  }

  /** Deletes the row that the calling task is updating, from another thread and session. */
  private static int interfere(String table) throws InterruptedException {
    if (!INTERFERED.getAndSet(true)) {
      Thread other =
          new Thread(() -> TestSpark.stock().sql("DELETE FROM " + table + " WHERE k = 1"));
      other.start();
      other.join();
    }
    return -1;
  }

  private static RowLevelTwins filledTwins(String options, boolean v2) {
    return new RowLevelTwins("(k INT, v INT) TBLPROPERTIES (" + options + ")", v2).byPaimon(FILL);
  }

  private void fill(String options) {
    sql("CREATE TABLE $t (k INT, v INT) TBLPROPERTIES (" + options + ")");
    sql(FILL);
  }

  private void sql(String statement) {
    session.sql(statement.replace("$t", table));
  }

  private String explain(String statement) {
    return WritePlans.explain(session, statement.replace("$t", table));
  }

  private List<String> rows() {
    return Twins.rows(session, "SELECT * FROM " + table);
  }
}
