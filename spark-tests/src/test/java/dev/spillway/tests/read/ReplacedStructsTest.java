package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

  /** The new field has the old one's name. */
  private static void replaceField(SqlTable table, String struct) {
    table.sql(
        "ALTER TABLE $t ADD COLUMN " + struct + ".late INT",
        "ALTER TABLE $t DROP COLUMN " + struct + ".a",
        "ALTER TABLE $t RENAME COLUMN " + struct + ".late TO a");
  }
}
