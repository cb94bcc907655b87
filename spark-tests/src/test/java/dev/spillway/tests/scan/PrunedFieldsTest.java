package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Some of a struct's fields, in the scans that stay Paimon's own. */
class PrunedFieldsTest {
  private static final String OLD_STRUCT = "r IS NOT NULL AND coalesce(r.b, 0) = 0";

  private final Scans scans = new Scans();

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void aScanWithAMetadataColumnKeepsOldStructs(String generatedCode) {
    scans.set("spark.sql.codegen.wholeStage", generatedCode);
    addFields("'bucket'='-1'");

    assertThat(scans.rows("SELECT k, r.b, __paimon_row_index FROM $t WHERE r IS NOT NULL"))
        .containsExactly("[1, null, 0]", "[3, 30, 0]");
    assertThat(scans.rows("SELECT k, l.b, map_values(m).b FROM $t WHERE __paimon_row_index >= 0"))
        .containsExactly("[1, [null, null], [null]]", "[2, null, null]", "[3, [30], [30]]");
    assertThat(
            scans.rows(
                "SELECT count(r.b), count(*) FROM $t WHERE r IS NOT NULL GROUP BY __paimon_bucket"))
        .containsExactly("[1, 2]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'bucket'='-1'",
        "'deletion-vectors.enabled'='true'",
        "'row-tracking.enabled'='true'",
        "'file.format'='orc'",
        "'primary-key'='k', 'bucket'='1'",
        "'primary-key'='k', 'bucket'='1', 'deletion-vectors.enabled'='true'"
      })
  void rowLevelStatementsFindOldStructs(String options) {
    addFields(options);

    scans.spillway("UPDATE $t SET v = 1 WHERE " + OLD_STRUCT);
    assertThat(scans.rows("SELECT k FROM $t WHERE v = 1")).containsExactly("[1]");

    addFields(options);
    scans.spillway("DELETE FROM $t WHERE " + OLD_STRUCT);
    assertThat(scans.rows("SELECT k FROM $t")).containsExactly("[2]", "[3]");

    addFields(options);
    scans.spillway(
        "MERGE INTO $t t USING (SELECT id FROM range(4)) s ON k = id AND %s WHEN MATCHED THEN DELETE"
            .formatted(OLD_STRUCT));
    assertThat(scans.rows("SELECT k FROM $t")).containsExactly("[2]", "[3]");
  }

  @ParameterizedTest
  @CsvSource({"true, true", "false, true", "false, false"})
  void whicheverWriterRunsThem(String ours, String v2) {
    addFields("'bucket'='-1'");
    scans.set("spark.spillway.write.enabled", ours).set("spark.paimon.write.use-v2-write", v2);

    scans.spillway("DELETE FROM $t WHERE " + OLD_STRUCT);

    assertThat(scans.rows("SELECT k FROM $t")).containsExactly("[2]", "[3]");
  }

  @Test
  void aBranchIsJudgedByItsOwnSchemas() {
    scans.given(
        "CREATE TABLE $t (k INT, r STRUCT<a: INT>)",
        "CALL sys.create_branch('$t', 'b')",
        "INSERT INTO `$t$branch_b` VALUES (1, struct(1)), (2, NULL)",
        "ALTER TABLE `$t$branch_b` ADD COLUMN r.b INT");

    scans.spillway("DELETE FROM `$t$branch_b` WHERE " + OLD_STRUCT);

    assertThat(scans.rows("SELECT k FROM `$t$branch_b`")).containsExactly("[2]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"audit_log", "ro", "row_tracking"})
  void aSystemTableKeepsOldStructs(String system) {
    addFields("'row-tracking.enabled'='true'");

    assertThat(scans.rows("SELECT k, r.b FROM `$t$" + system + "` WHERE r IS NOT NULL"))
        .containsExactly("[1, null]", "[3, 30]");
  }

  @Test
  void aMergeFunctionSeesWholeValues() {
    scans.given(
        "CREATE TABLE $t (k INT, a ARRAY<STRUCT<x: INT, y: INT>>) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'write-only'='true', 'merge-engine'='aggregation', 'fields.a.aggregate-function'='collect', 'fields.a.distinct'='true')",
        "INSERT INTO $t VALUES (1, array(struct(1, 7)))",
        "INSERT INTO $t VALUES (1, array(struct(2, 7)))");
    scans.set("spark.paimon.legacy-timestamp-mapping.enabled", "true");

    Dataset<Row> query = scans.spillway("SELECT a.y FROM $t");

    assertThat(Scans.text(query)).containsExactly("[[7, 7]]");
    assertThat(query.queryExecution().executedPlan().toString()).contains("StockPaimonScan");
  }

  @Test
  void aFieldThatEveryFileHasIsStillReadAlone() {
    addFields("'bucket'='-1'");

    Dataset<Row> query = scans.assertSameRows("SELECT r.c, __paimon_row_index FROM $t");

    assertThat(Scans.scansOf(query))
        .singleElement()
        .satisfies(scan -> assertThat(scan.schema().catalogString()).contains("r:struct<c:int>"));
  }

  private void addFields(String options) {
    scans.given(
        "DROP TABLE IF EXISTS $t",
        "CREATE TABLE $t (k INT, v INT, r STRUCT<a: VARCHAR(3), c: INT>, l ARRAY<STRUCT<a: INT>>, m MAP<INT, STRUCT<a: INT>>) TBLPROPERTIES (%s)"
            .formatted(options),
        "INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 0, struct('x', 1), array(struct(1), NULL), map(1, struct(1))), (2, 0, NULL, NULL, NULL)",
        "ALTER TABLE $t ADD COLUMNS (r.b INT, l.element.b INT, m.value.b INT)",
        "INSERT INTO $t VALUES (3, 0, struct('z', 3, 30), array(struct(3, 30)), map(3, struct(3, 30)))");
    scans.spillway("REFRESH TABLE $t");
  }
}
