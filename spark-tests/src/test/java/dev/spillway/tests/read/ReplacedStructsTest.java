package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Paimon's reader gives null for a struct when a file has none of its present fields. */
class ReplacedStructsTest {
  private static final String KEYED = "'primary-key'='k', 'bucket'='1', 'write-only'='true'";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "STRUCT<a: INT> | named_struct('a', 7) | v | {null}",
        "ARRAY<STRUCT<a: INT>> | array(named_struct('a', 7), NULL) | v.element | [{null}, null]",
        "MAP<INT, STRUCT<a: INT>> | map(1, named_struct('a', 7)) | v.value | {1 -> {null}}",
        "STRUCT<b: INT, s: STRUCT<a: INT>> | struct(5, struct(7)) | v.s | {5, {null}}"
      })
  void scansAndTheFeedKeepTheStruct(String type, String value, String path, String expected) {
    for (String format : List.of("parquet", "orc", "avro")) {
      SqlTable table =
          SqlTable.create("(k INT, v " + type + ")", KEYED + ", 'file.format'='" + format + "'");
      table.insert("(1, " + value + "), (2, NULL)");
      replaceField(table, path);

      for (String source : List.of("$t", "$t LIMIT 2", "paimon_changes('$t', 1)")) {
        assertThat(text(table.sql("SELECT string(v) FROM " + source)))
            .as("%s of %s", source, format)
            .containsExactly(expected, "null");
      }
    }
  }

  @Test
  void aMergeThatOnlyPaimonCanDoIsRefused() {
    SqlTable table =
        SqlTable.create("(k INT, v STRUCT<a: INT>)", KEYED + ", 'sort-spill-threshold'='2'");
    table.insert("(1, struct(7))", "(1, struct(8))", "(1, struct(9))");
    replaceField(table, "v");

    assertThatThrownBy(() -> table.sql("SELECT * FROM $t").collectAsList())
        .hasStackTraceContaining("Cannot read column 'v'");
    assertThat(text(table.sql("SELECT k FROM $t"))).containsExactly("1");
  }

  @Test
  void soIsATableWithAFallbackBranch() {
    SqlTable table =
        SqlTable.create("(k INT, v STRUCT<a: INT>) PARTITIONED BY (k)", "'bucket'='-1'");
    table.insert("(1, struct(7))");
    replaceField(table, "v");
    table.sql(
        "CALL sys.create_branch('$t', 'b')",
        "ALTER TABLE $t SET TBLPROPERTIES ('scan.fallback-branch'='b')");

    assertThatThrownBy(() -> table.sql("SELECT * FROM $t").collectAsList())
        .hasStackTraceContaining("Cannot read column 'v'");
    assertThat(text(table.sql("SELECT k FROM $t"))).containsExactly("1");
  }

  @Test
  void aScanWithAMetadataColumnIsRefusedUntilTheFilesAreRewritten() {
    SqlTable table = SqlTable.create("(k INT, v STRUCT<a: INT>)", "'bucket'='-1'");
    table.insert("(1, struct(7))");
    replaceField(table, "v");
    String query = "SELECT string(v), __paimon_row_index FROM $t";

    assertThatThrownBy(() -> table.sql(query).collectAsList())
        .hasStackTraceContaining("Cannot read column 'v'");
    table.sql("INSERT OVERWRITE $t SELECT * FROM $t");
    assertThat(text(table.sql(query))).containsExactly("{null},0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'bucket'='-1'",
        "'deletion-vectors.enabled'='true'",
        "'row-tracking.enabled'='true'"
      })
  void soIsAnUpdateThatWouldStoreNull(String options) {
    SqlTable table = SqlTable.create("(k INT, n INT, v STRUCT<a: INT>)", options);
    table.insert("(1, 0, struct(7)), (2, 0, struct(8))");
    replaceField(table, "v");
    String update = "UPDATE $t SET n = 1 WHERE k = 1";

    assertThatThrownBy(() -> table.sql(update)).hasStackTraceContaining("Cannot read column 'v'");
    table.sql("INSERT OVERWRITE $t SELECT * FROM $t", update);

    assertThat(text(table.sql("SELECT n, string(v) FROM $t ORDER BY k")))
        .containsExactly("1,{null}", "0,{null}");
  }

  @Test
  void soIsSparksRewriteOfAFile() {
    SqlTable table = SqlTable.create("(k INT, v STRUCT<a: INT>)", "'bucket'='-1'");
    table.sql("INSERT INTO $t SELECT id, struct(7) FROM range(0, 2, 1, 1)");
    replaceField(table, "v");
    table.spark.conf().set("spark.paimon.write.use-v2-write", true);
    String delete = "DELETE FROM $t WHERE k = 0";

    assertThatThrownBy(() -> table.sql(delete)).hasStackTraceContaining("Cannot read column 'v'");
    table.sql("INSERT OVERWRITE $t SELECT * FROM $t", delete);

    assertThat(text(table.sql("SELECT k, string(v) FROM $t"))).containsExactly("1,{null}");
  }

  @Test
  void anUpdateByKeyKeepsTheStruct() {
    SqlTable table = SqlTable.create("(k INT, n INT, v STRUCT<a: INT>)", KEYED);
    table.insert("(1, 0, struct(7))");
    replaceField(table, "v");

    table.sql("UPDATE $t SET n = 1 WHERE k = 1");

    assertThat(text(table.sql("SELECT n, string(v) FROM $t"))).containsExactly("1,{null}");
  }

  /** The new field has the old one's name. */
  private static void replaceField(SqlTable table, String struct) {
    table.sql(
        "ALTER TABLE $t ADD COLUMN " + struct + ".late INT",
        "ALTER TABLE $t DROP COLUMN " + struct + ".a",
        "ALTER TABLE $t RENAME COLUMN " + struct + ".late TO a");
  }
}
