package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.write.RandomColumns;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A columnar scan gives the rows that stock's gives. */
class ScanRowsTest {
  private static final String KEYED = "'primary-key'='id,p', 'bucket'='1', ";
  private static final List<String> KINDS =
      List.of(
          "'bucket'='-1'",
          "'deletion-vectors.enabled'='true'",
          KEYED + "'write-only'='true'",
          KEYED + "'deletion-vectors.enabled'='true'",
          KEYED
              + "'deletion-vectors.enabled'='true', 'deletion-vectors.merge-on-read'='true', 'write-only'='true'",
          KEYED + "'write-only'='true', 'sequence.field'='c3', 'data-file.thin-mode'='true'",
          KEYED
              + "'write-only'='true', 'merge-engine'='partial-update', 'partial-update.remove-record-on-delete'='true'");

  private final Scans scans = new Scans();

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("spillway.seeds", KINDS.size()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomSchemasWithEvolutionFiltersAndDeletes(int seed) {
    RandomColumns random = new RandomColumns(seed);
    List<String> columns = random.columns(3);
    String rows =
        "SELECT %s AS id, int(%<s %% 2) AS p, %s, named_struct('a', int(id), 'b', string(id)) AS s FROM range(0, %d, 1, 1)";
    scans.given(
        "CREATE TABLE $t PARTITIONED BY (p) TBLPROPERTIES (%s, 'parquet.page.row.count.limit'='200') AS %s"
            .formatted(
                KINDS.get(seed % KINDS.size()),
                rows.formatted("id", String.join(", ", columns), 2500)),
        "INSERT INTO $t " + rows.formatted("(id * 7)", String.join(", ", columns), 400),
        "DELETE FROM $t WHERE id % 11 = 0 OR id BETWEEN 100 AND 300");
    scans.assertDecoded("SELECT * FROM $t");
    scans.assertDecoded("SELECT s.b, c19, id FROM $t WHERE id > 1900 AND p = 1");

    scans.given(
        "ALTER TABLE $t ADD COLUMN `added.one` STRING",
        "ALTER TABLE $t RENAME COLUMN c13 TO `c 13`");
    scans.assertDecoded("SELECT `added.one`, `c 13`, c20 FROM $t WHERE c5 > 0");
    scans.given("ALTER TABLE $t ADD COLUMN s.c INT", "ALTER TABLE $t ALTER COLUMN c2 TYPE BIGINT");
    scans.assertDecoded("SELECT id, c2, c21, s FROM $t");
    scans.given("ALTER TABLE $t ALTER COLUMN c2 TYPE DOUBLE");
    scans.assertCopied("SELECT id, c2, c21, s FROM $t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum', 'write-only'='true'",
        "'merge-engine'='partial-update', 'fields.g.sequence-group'='v', 'write-only'='true'",
        "'merge-engine'='first-row'",
        "'sequence.field'='g', 'sequence.field.sort-order'='descending', 'write-only'='true'",
        "'changelog-producer'='lookup', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum'",
        "'write-only'='true', 'sort-spill-threshold'='2'"
      })
  void eachMergeEngineWithColumnsLeftOut(String options) {
    scans.given(
        "CREATE TABLE $t (k STRING, g INT, v BIGINT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', "
            + options
            + ")");
    for (int step = 1; step <= 3; step++) {
      scans.given(
          "INSERT INTO $t SELECT string(id), hash(id, %d) %% 3, id + %<d FROM range(0, 3000, %<d, 1)"
              .formatted(step));
    }
    Consumer<String> check = options.contains("spill") ? scans::assertCopied : scans::assertDecoded;
    check.accept("SELECT v FROM $t");
    check.accept("SELECT k FROM $t");
    check.accept("SELECT k, g FROM $t WHERE v % 2 = 0 AND v < 9 AND k >= '1'");
  }

  @Test
  void aFileIndexAndFilesOfAnotherFormat() {
    scans.given(
        "CREATE TABLE $t (k INT, v STRING, a ARRAY<DECIMAL(20,2)>) TBLPROPERTIES ('file.format'='avro', 'file-index.bitmap.columns'='v')",
        "INSERT INTO $t VALUES (1, 'a', array(1, NULL))",
        "ALTER TABLE $t SET TBLPROPERTIES ('file.format'='orc')",
        "INSERT INTO $t VALUES (2, 'a', array(2)), (3, NULL, NULL)",
        "ALTER TABLE $t SET TBLPROPERTIES ('file.format'='parquet')",
        "INSERT INTO $t VALUES (4, 'a', array()), (5, 'b', array(5))");
    scans.assertCopied("SELECT * FROM $t");
    assertThat(Scans.metric(scans.assertCopied("SELECT * FROM $t WHERE v = 'a'"), "numOutputRows"))
        .isEqualTo(3);
    scans.assertCopied("SELECT *, input_file_name() FROM $t");
  }

  @Test
  void charAndVariantColumns() {
    scans.given(
        "CREATE TABLE $t (c CHAR(3), s STRUCT<v: VARCHAR(4)>, j VARIANT)",
        "INSERT INTO $t VALUES ('a', struct('b'), parse_json('[1]')), (NULL, NULL, NULL)");
    scans.assertDecoded("SELECT c, s FROM $t");
    scans.assertDecoded("SELECT c, string(j) FROM $t WHERE hash(c) <> 0");
    scans.assertSameRows("SELECT c, to_json(j), variant_get(j, '$[0]', 'int') FROM $t");
  }

  @ParameterizedTest
  @CsvSource({"10, 90000000.00", "18, 9000000000000000.00"})
  void aSumPastItsPrecisionIsNull(int precision, String value) {
    scans.given(
        "CREATE TABLE $t (k INT, v DECIMAL(%d,2)) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum')"
            .formatted(precision));
    for (int i = 0; i < 3; i++) {
      scans.given("INSERT INTO $t VALUES (1, %s), (2, -%<s), (3, 1)".formatted(value));
      scans.assertDecoded("SELECT k, v FROM $t");
    }
    scans.given("CALL sys.compact(table => '$t')");
    scans.assertDecoded("SELECT k, v FROM $t");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 20})
  void aSumPastAnIntIsNullWhoeverMerges(int mostRuns) {
    scans.given(
        "CREATE TABLE $t (k INT, v DECIMAL(9,0)) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'write-only'='true', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum', 'sort-spill-threshold'='%d')"
            .formatted(mostRuns));
    for (int i = 0; i < 5; i++) {
      scans.given("INSERT INTO $t VALUES (1, 999999999)");
    }
    Consumer<String> check = mostRuns < 5 ? scans::assertCopied : scans::assertDecoded;
    check.accept("SELECT k, v FROM $t");
  }

  @Test
  void aWideDecimalOnEitherSideOfALong() {
    scans.given(
        "CREATE TABLE $t AS SELECT CAST(sign * CAST(d AS DECIMAL(38,0)) AS DECIMAL(38,0)) AS d FROM VALUES ('0'), ('999999999999999999'), ('1000000000000000000'), ('9223372036854775808'), ('18446744073709551617') v(d), VALUES (1), (-1) s(sign)");
    scans.assertDecoded("SELECT d, d + d, -d, d * 1.5, hash(d), string(d) FROM $t");
    scans.assertDecoded("SELECT sum(abs(d)), avg(d), max(d), count(DISTINCT d) FROM $t");
  }

  @Test
  void aScriptsFeederThreadGetsRowsToo() {
    scans.given(
        "CREATE TABLE $t AS SELECT id, repeat(string(id), 9) AS s FROM range(0, 9000, 1, 1)");
    scans.assertDecoded("SELECT TRANSFORM(id, s) USING 'cat' AS (a, b) FROM $t");
    // The task ends while that thread still holds rows.
    scans.assertSameRows("SELECT TRANSFORM(id, s) USING 'cat' AS (a, b) FROM $t LIMIT 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "avro"})
  void aMergeFunctionSeesTheFieldsThatTheQueryLeavesOut(String format) {
    scans.given(
        "CREATE TABLE $t (k INT, a ARRAY<STRUCT<x: INT, y: INT>>) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'write-only'='true', 'merge-engine'='aggregation', 'fields.a.aggregate-function'='collect', 'fields.a.distinct'='true', 'file.format'='%s')"
            .formatted(format),
        "INSERT INTO $t VALUES (1, array(struct(1, 7))), (2, NULL)",
        "INSERT INTO $t VALUES (1, array(struct(2, 7)))");

    assertThat(scans.rows("SELECT a.y FROM $t")).containsExactly("[[7, 7]]", "[null]");
    assertThat(scans.rows("SELECT a.y FROM $t LIMIT 5")).containsExactly("[[7, 7]]", "[null]");
    scans.given(
        "ALTER TABLE $t SET TBLPROPERTIES ('sort-spill-threshold'='2')",
        "INSERT INTO $t VALUES (1, array(struct(3, 7)))");
    assertThat(scans.rows("SELECT a.y FROM $t")).containsExactly("[[7, 7, 7]]", "[null]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'orc.row.index.stride'='1000'",
        "'orc.row.index.stride'='1000', 'deletion-vectors.enabled'='true', 'file-index.bitmap.columns'='i'",
        "'orc.row.index.stride'='1000', 'primary-key'='k', 'bucket'='2'",
        "'orc.row.index.stride'='1000', 'primary-key'='k', 'bucket'='1', 'deletion-vectors.enabled'='true'",
        "'orc.sarg.to.filter'='true', 'orc.filter.use.selected'='true'"
      })
  void aScanOfOrcFloatsGivesStocksRows(String options) {
    String rows =
        """
        SELECT id k, nullif(id %% 7, 3) i, IF(id < 3000, 0, id / 3d) d, concat('s', id %% 90) s, id / 8bd m,
        timestamp_millis(id * 86400123) ts, float(id %% 2) f FROM range(0, 6000, %d, 1)""";
    scans.given(
        "CREATE TABLE $t TBLPROPERTIES ('file.format'='orc', %s) AS %s"
            .formatted(options, rows.formatted(1)),
        "INSERT INTO $t " + rows.formatted(9),
        "DELETE FROM $t WHERE k % 11 = 0");

    for (String filter :
        List.of("true", "k BETWEEN 4100 AND 4200", "d > 1900", "i = 2", "s = 's7' AND k > 2500")) {
      scans.assertCopied("SELECT * FROM $t WHERE " + filter);
    }
    scans.assertCopied("SELECT * FROM $t ORDER BY k DESC LIMIT 3");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'bucket'='-1'",
        "'file.format'='orc'",
        "'primary-key'='k', 'bucket'='1', 'write-only'='true'"
      })
  void aFileMayHaveNoneOfTheFieldsThatAreAskedFor(String options) {
    scans.given(
        "CREATE TABLE $t (k INT, r STRUCT<a: ARRAY<INT>>, l ARRAY<STRUCT<a: INT>>, m MAP<INT, STRUCT<a: INT>>) TBLPROPERTIES (%s)"
            .formatted(options),
        "INSERT INTO $t VALUES (1, struct(array(1, 2)), array(struct(1), NULL), map(1, struct(1))), (2, NULL, NULL, NULL), (4, NULL, array(), map())",
        "ALTER TABLE $t ADD COLUMNS (r.b INT, l.element.b INT, m.value.b INT)",
        "INSERT INTO $t VALUES (3, struct(array(3), 30), array(struct(3, 30)), map(3, struct(3, 30)))");

    assertThat(scans.rows("SELECT k, r.b FROM $t WHERE r IS NOT NULL"))
        .containsExactly("[1, null]", "[3, 30]");
    assertThat(scans.rows("SELECT k, l.b, map_values(m).b FROM $t"))
        .containsExactly(
            "[1, [null, null], [null]]", "[2, null, null]", "[3, [30], [30]]", "[4, [], []]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'bucket'='-1'",
        "'deletion-vectors.enabled'='true'",
        "'primary-key'='k', 'bucket'='1'"
      })
  void aDotInANameIsNoPath(String options) {
    scans.given(
        "CREATE TABLE $t (k INT, `a.b` INT, s STRUCT<`c.d`: INT>) TBLPROPERTIES (%s)"
            .formatted(options),
        "INSERT INTO $t SELECT id, id, struct(id) FROM range(0, 5, 1, 1)");

    assertThat(scans.rows("SELECT k FROM $t WHERE `a.b` = 1")).containsExactly("[1]");
    assertThat(scans.rows("SELECT k FROM $t WHERE s.`c.d` = 1")).containsExactly("[1]");
    assertThat(scans.rows("SELECT k FROM $t WHERE `a.b` = 1 AND __paimon_bucket >= 0"))
        .containsExactly("[1]");
    scans.spillway("DELETE FROM $t WHERE `a.b` = 1");
    scans.spillway("UPDATE $t SET `a.b` = 9 WHERE `a.b` = 2");
    scans.spillway(
        "MERGE INTO $t t USING (SELECT 3 AS k) s ON t.k = s.k AND t.`a.b` = 3 WHEN MATCHED THEN DELETE");
    scans.given("ALTER TABLE $t ALTER COLUMN `a.b` TYPE BIGINT");
    assertThat(scans.rows("SELECT k, `a.b` FROM $t WHERE `a.b` IS NOT NULL"))
        .containsExactly("[0, 0]", "[2, 9]", "[4, 4]");
  }

  @Test
  void largeValuesTakeLittleMemoryAndItIsCharged() {
    scans.given(
        "CREATE TABLE $t AS SELECT repeat('x', 200000) AS s, array(named_struct('s', repeat('y', 200000))) AS a FROM range(0, 300, 1, 1)");
    Dataset<Row> query = scans.spillway("SELECT length(s) + length(a[0].s) FROM $t");
    JavaRDD<Long> charged =
        query
            .queryExecution()
            .toRdd()
            .toJavaRDD()
            .map(row -> TaskContext.get().taskMemoryManager().getMemoryConsumptionForThisTask());

    assertThat(charged.collect())
        .hasSize(300)
        .allMatch(bytes -> bytes > 1 << 20 && bytes < 32 << 20);
  }

  @Test
  void aWiderTypeNeedsNoCast() {
    scans.given(
        "CREATE TABLE $t (i INT, b TINYINT, d DECIMAL(5,2), v VARCHAR(3), s STRUCT<x: ARRAY<INT>, y: SMALLINT>)",
        "INSERT INTO $t VALUES (-1, -2, -3.5, 'abc', struct(array(-4, NULL), -5)), (2147483647, NULL, 999.99, NULL, NULL)",
        "ALTER TABLE $t ALTER COLUMN i TYPE BIGINT",
        "ALTER TABLE $t ALTER COLUMN b TYPE INT",
        "ALTER TABLE $t ALTER COLUMN d TYPE DECIMAL(15,2)",
        "ALTER TABLE $t ALTER COLUMN v TYPE STRING",
        "ALTER TABLE $t ALTER COLUMN s.x.element TYPE BIGINT",
        "ALTER TABLE $t ALTER COLUMN s.y TYPE BIGINT");
    scans.assertDecoded("SELECT * FROM $t");
    assertThat(scans.rows("SELECT b FROM $t WHERE i < 4294967295 AND d < 100000 AND s.y = -5"))
        .containsExactly("[-2]");
  }
}
