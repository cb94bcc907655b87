package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.tests.TestSpark;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code spillway_support} gives the verdicts that jobs then meet. */
class SupportFunctionTest {
  private static final String DB = TestSpark.uniqueName("support");

  private final SparkSession session = TestSpark.spillway();

  @BeforeAll
  static void createTables() {
    SparkSession session = TestSpark.stock();
    session.sql("CREATE DATABASE " + DB);
    session.sql(
        "CREATE TABLE "
            + DB
            + ".fast (k INT, v INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1')");
    session.sql(
        "CREATE TABLE "
            + DB
            + ".`slow-one` (k INT, v INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1',"
            + " 'file.format'='orc', 'local-merge-buffer-size'='1mb', 'scan.ignore-lost-files'='true')");
  }

  @Test
  void aDatabaseHasARowForEachDataTableAndOperation() {
    assertThat(query("table_name, count(*) FROM spillway_support('$db') GROUP BY 1"))
        .containsExactly("['" + DB + ".fast', 5]", "['" + DB + ".slow-one', 5]");
    assertThat(
            query("operation, supported, size(reasons) FROM spillway_support('paimon.$db.fast')"))
        .containsExactly(
            "['changes', true, 0]",
            "['compaction', true, 0]",
            "['insert', true, 0]",
            "['row-level', true, 0]",
            "['scan', true, 0]");
  }

  @Test
  void itListsEveryReasonAndRemedyThatExplainShows() {
    String reasons =
        " FROM spillway_support('$db.`slow-one`'), LATERAL inline(reasons) WHERE NOT supported AND operation = ";
    assertThat(query("name" + reasons + "'insert'"))
        .containsExactly("['FILE_FORMAT']", "['TABLE_OPTION']");
    assertThat(query("name" + reasons + "'compaction'")).contains("['FILE_FORMAT']");
    assertThat(query("name" + reasons + "'changes'")).containsExactly("['scan.ignore-lost-files']");

    String explained = WritePlans.explain(session, "UPDATE " + DB + ".`slow-one` SET v = 1");
    assertThat(
            session
                .sql(("SELECT detail, remedy" + reasons + "'row-level'").replace("$db", DB))
                .collectAsList())
        .hasSize(2)
        .allSatisfy(row -> assertThat(explained).contains(row.getString(0), row.getString(1)));
  }

  @Test
  void theSessionsSettingsCount() {
    session.sql("USE " + DB);
    session.conf().set("spark.spillway.write.enabled", false);
    session.conf().set("spark.paimon.parquet.writer.version", "v2");
    assertThat(query("reasons.name FROM spillway_support('fast') WHERE operation = 'insert'"))
        .containsExactly("[['spark.spillway.write.enabled', 'PARQUET_OPTION']]");
    assertThat(query("reasons.name FROM spillway_support('fast') WHERE operation = 'compaction'"))
        .containsExactly("[['spark.spillway.write.enabled', 'PARQUET_OPTION']]");
    assertThat(Twins.rows(session, "DESCRIBE FUNCTION spillway_support").toString())
        .contains("spillway_support(name)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "1",
        "NULL",
        "'a', 'b'",
        "'a b'",
        "'$db.none'",
        "'$db.`fast$files`'",
        "'none'",
        "'a.b.c'"
      })
  void aBadArgumentSaysWhatIsExpected(String arguments) {
    assertThatThrownBy(() -> query("* FROM spillway_support(" + arguments + ")"))
        .isInstanceOf(SpillwayException.class)
        .hasMessageContaining("spillway_support('db.table')");
  }

  private List<String> query(String select) {
    return Twins.rows(session, "SELECT " + select.replace("$db", DB));
  }
}
