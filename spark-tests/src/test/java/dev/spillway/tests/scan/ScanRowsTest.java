package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.write.RandomColumns;
import java.util.List;
import java.util.stream.IntStream;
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
    scans.assertColumnar("SELECT * FROM $t");
    scans.assertColumnar("SELECT s.b, c19, id FROM $t WHERE id > 1900 AND p = 1");

    scans.given(
        "ALTER TABLE $t ADD COLUMN `added.one` STRING",
        "ALTER TABLE $t RENAME COLUMN c13 TO `c 13`");
    scans.assertColumnar("SELECT `added.one`, `c 13`, c20 FROM $t WHERE c5 > 0");
    scans.given("ALTER TABLE $t ADD COLUMN s.c INT", "ALTER TABLE $t ALTER COLUMN c2 TYPE BIGINT");
    scans.assertColumnar("SELECT id, c2, c21, s FROM $t");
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
    scans.assertColumnar("SELECT v FROM $t");
    scans.assertColumnar("SELECT k FROM $t");
    scans.assertColumnar("SELECT k, g FROM $t WHERE v % 2 = 0 AND v < 9 AND k >= '1'");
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
    scans.assertColumnar("SELECT * FROM $t");
    assertThat(scans.assertColumnar("SELECT * FROM $t WHERE v = 'a'").count()).isEqualTo(3);
    scans.assertColumnar("SELECT *, input_file_name() FROM $t VERSION AS OF 2");
  }

  @Test
  void charAndVariantColumns() {
    scans.given(
        "CREATE TABLE $t (c CHAR(3), s STRUCT<v: VARCHAR(4)>, j VARIANT)",
        "INSERT INTO $t VALUES ('a', struct('b'), parse_json('[1]')), (NULL, NULL, NULL)");
    scans.assertColumnar("SELECT c, s FROM $t");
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
      scans.assertColumnar("SELECT k, v FROM $t");
    }
    scans.given("CALL sys.compact(table => '$t')");
    scans.assertColumnar("SELECT k, v FROM $t");
  }

  @Test
  void aSumPastAnIntIsLeftToPaimonsRows() {
    scans.given(
        "CREATE TABLE $t (k INT, v DECIMAL(9,0)) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'write-only'='true', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum')");
    for (int i = 0; i < 4; i++) {
      scans.given("INSERT INTO $t VALUES (1, 999999999)");
    }
    scans.assertSameRows("SELECT k, v FROM $t");
    scans.assertColumnar("SELECT k FROM $t");
  }
}
