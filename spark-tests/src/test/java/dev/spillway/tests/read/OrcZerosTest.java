package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Paimon's ORC reader gives a batch of zeros the sign of the first. */
class OrcZerosTest {
  private static final String ORC = "'file.format'='orc', ";
  private static final String KEYED = "'primary-key'='k', 'bucket'='1'";
  private static final String ZEROS =
      "INSERT INTO $t SELECT /*+ COALESCE(1) */ k, %s FROM VALUES (1, double('0.0')), (2, double('-0.0')) t(k, z)";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "DOUBLE | z | v",
        "FLOAT | float(z) | v",
        "ARRAY<DOUBLE> | array(z) | v[0]",
        "MAP<INT, FLOAT> | map(1, float(z)) | v[1]",
        "ARRAY<STRUCT<z: DOUBLE>> | array(struct(z)) | v[0].z"
      })
  void scansAndTheFeedGiveTheStoredSigns(String type, String value, String zero) {
    SqlTable table = SqlTable.create("(k INT, v " + type + ")", ORC + KEYED);
    table.sql(ZEROS.formatted(value));

    assertThat(text(TestSpark.stock().table(table.name).selectExpr(zero)))
        .containsExactly("0.0", "0.0");
    for (String source : List.of("$t", "$t LIMIT 2", "paimon_changes('$t', 1)")) {
      assertThat(text(table.sql("SELECT " + zero + " FROM " + source)))
          .as(source)
          .containsExactly("0.0", "-0.0");
    }
  }

  @Test
  void soDoesAColumnThatWasWidened() {
    SqlTable table = SqlTable.create("(k INT, v FLOAT)", ORC + KEYED);
    table.sql(ZEROS.formatted("float(z)"), "ALTER TABLE $t ALTER COLUMN v TYPE DOUBLE");
    assertThat(text(table.sql("SELECT v FROM $t"))).containsExactly("0.0", "-0.0");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, "'compaction.min.file-num'='2'"})
  void theFeedAndAViewFollowASignThatPaimonsCompactionChanges(String properties) {
    SqlTable table = SqlTable.create("(k INT, v DOUBLE)", ORC + properties);
    table.sql(
        ZEROS.formatted("z"),
        "INSERT INTO $t VALUES (1, 7)",
        "CREATE MATERIALIZED VIEW $t_view TBLPROPERTIES ('spillway.view.refresh'='incremental') AS SELECT v FROM $t WHERE k = 2");
    assertThat(text(table.sql("SELECT * FROM $t_view"))).containsExactly("-0.0");

    table.sql("CALL sys.compact(table => '$t')", "REFRESH MATERIALIZED VIEW $t_view");

    assertThat(text(table.sql("SELECT v FROM $t WHERE k = 2"))).containsExactly("0.0");
    assertThat(text(table.sql("SELECT k, v FROM paimon_changes('$t', 3)")))
        .containsExactly("2,-0.0", "2,0.0");
    assertThat(text(table.sql("SELECT * FROM $t_view"))).containsExactly("0.0");
  }
}
