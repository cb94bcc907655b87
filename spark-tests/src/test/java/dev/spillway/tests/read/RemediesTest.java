package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rows survive each remedy that an error or {@code spillway_support} gives. */
class RemediesTest {
  private static final String SUM =
      "'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum', ";
  private static final String COMPACT = "CALL sys.compact(table => '$t')";
  private static final String LOOKUP = "'changelog-producer'='lookup'";
  private static final String VECTORS =
      "'deletion-vectors.modifiable'='true', 'deletion-vectors.enabled'=";

  /** Key 1 is in two levels. */
  private static SqlTable inTwoLevels(String properties) {
    SqlTable table = SqlTable.keyValue(properties + ", 'num-sorted-run.compaction-trigger'='2'");
    table.sql("INSERT INTO $t SELECT IF(id = 0, 1, hash(id)), 10 FROM range(5000)", COMPACT);
    table.insert("(1, 1)", "(2, 1)");
    assertThat(table.sql("SELECT DISTINCT level FROM `$t$files` WHERE level > 0").count())
        .isEqualTo(2);
    return table;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        LOOKUP + " | SET TBLPROPERTIES (" + ON_READ + ")",
        LOOKUP + " | UNSET TBLPROPERTIES ('changelog-producer')",
        "'changelog-producer'='none' | SET TBLPROPERTIES (" + LOOKUP + ")",
        VECTORS + "'false' | SET TBLPROPERTIES ('deletion-vectors.enabled'='true')",
        VECTORS + "'true' | SET TBLPROPERTIES ('deletion-vectors.enabled'='false')"
      })
  void aSwitchThatWouldAlterRowsWaitsForAFullCompaction(String properties, String change) {
    SqlTable table = inTwoLevels(SUM + properties);
    String alter = "ALTER TABLE $t " + change;
    assertThatThrownBy(() -> table.sql(alter))
        .hasMessageContainingAll(
            "CALL sys.compact(table => 'default." + table.name + "')", "Flink");

    long compacted =
        table.sql(COMPACT, alter, "SELECT max(snapshot_id) FROM `$t$snapshots`").first().getLong(0);
    table.insert("(1, 100)");
    assertThat(text(table.sql("SELECT v FROM $t WHERE k = 1"))).containsExactly("111");
    assertThat(text(table.sql("SELECT v FROM paimon_changes('$t', " + (compacted + 1) + ")")))
        .containsExactly("11", "111");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'merge-engine'='first-row' | 4 | 10",
        SUM + LOOKUP + " | 4 | 11",
        SUM + VECTORS + "'true' | 4 | 11",
        "'changelog-producer'='full-compaction' | 9 | 1"
      })
  void aNewTriggerMustKeepTheTopLevel(String properties, int trigger, String value) {
    SqlTable table = SqlTable.keyValue(properties);
    table.sql("INSERT INTO $t SELECT IF(id = 0, 1, hash(id)), 10 FROM range(5000)", COMPACT);
    String alter =
        "ALTER TABLE $t SET TBLPROPERTIES ('num-sorted-run.compaction-trigger'='" + trigger + "'";
    assertThatThrownBy(() -> table.sql(alter + ")")).hasMessageContaining("'num-levels'='6'");

    table.sql(alter + ", 'num-levels'='6')");
    SparkSession stock = TestSpark.stock();
    stock.sql("INSERT INTO " + table.name + " VALUES (1, 1)");
    assertThat(text(table.sql("SELECT v FROM $t WHERE k = 1"))).containsExactly(value);
    assertThatThrownBy(() -> table.sql("ALTER TABLE $t UNSET TBLPROPERTIES ('num-levels')"))
        .hasMessageContaining("'num-levels'='6'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'merge-engine'='first-row' | 10",
        SUM + LOOKUP + " | 11",
        SUM + VECTORS + "'true' | 11"
      })
  void aTriggerThatStockHasLoweredHidesNoRowFromOurWriter(String properties, String value) {
    SqlTable table = withTriggerFromStock(properties, 4);
    table.insert("(1, 1)");
    assertThat(text(table.sql("SELECT v FROM $t WHERE k = 1"))).containsExactly(value);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 9})
  void fullCompactionStoresOnlyTheChangesAfterStockHasMovedTheTopLevel(int trigger) {
    SqlTable table =
        withTriggerFromStock(
            "'changelog-producer'='full-compaction', 'full-compaction.delta-commits'='1'", trigger);
    long before = table.latest();
    table.sql(
        "MERGE INTO $t USING (SELECT explode(array(1, hash(1L))) id) ON k = id WHEN MATCHED AND k = 1 THEN UPDATE SET v = 1 WHEN MATCHED THEN DELETE");

    Dataset<Row> stored =
        TestSpark.stock()
            .read()
            .format("paimon")
            .option("incremental-between", before + "," + table.latest())
            .option("incremental-between-scan-mode", "changelog")
            .table("`" + table.name + "$audit_log`");
    assertThat(text(stored.select("rowkind", "v").limit(4)))
        .containsExactlyInAnyOrder("-U,10", "+U,1", "-D,10");
  }

  private static SqlTable withTriggerFromStock(String properties, int trigger) {
    SqlTable table = SqlTable.keyValue(properties);
    table.sql("INSERT INTO $t SELECT IF(id = 0, 1, hash(id)), 10 FROM range(5000)", COMPACT);
    TestSpark.stock()
        .sql(
            "ALTER TABLE %s SET TBLPROPERTIES ('num-sorted-run.compaction-trigger'='%d')"
                .formatted(table.name, trigger));
    table.sql("REFRESH TABLE $t");
    return table;
  }

  @Test
  void aTableWhoseNewestRecordWinsTakesAnyTrigger() {
    SqlTable table = SqlTable.keyValue(LOOKUP);
    table.sql(
        "INSERT INTO $t SELECT id, 10 FROM range(5000)",
        COMPACT,
        "ALTER TABLE $t SET TBLPROPERTIES ('num-sorted-run.compaction-trigger'='4')");
    table.insert("(1, 1)");
    assertThat(text(table.sql("SELECT v FROM $t WHERE k = 1"))).containsExactly("1");
  }

  @Test
  void aTableWhoseNewestRecordWinsLeavesLookupAtAnyTime() {
    SqlTable table = inTwoLevels(LOOKUP);
    table.sql("ALTER TABLE $t SET TBLPROPERTIES (" + ON_READ + ")");
    assertThat(text(table.sql("SELECT v FROM $t WHERE k = 1"))).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"scan.ignore-lost-files", "scan.ignore-corrupt-files", "query-auth.enabled"})
  void removingAnOptionOpensTheHistoryThatWasWrittenUnderIt(String option) throws Exception {
    SqlTable table = SqlTable.keyValue("'" + option + "'='true'");
    table.insert("(1, 4)", "(1, 5)");
    String changes = "SELECT v FROM paimon_changes('$t', 2)";
    assertThatThrownBy(() -> table.sql(changes)).hasMessageContaining(option);

    table.sql("ALTER TABLE $t UNSET TBLPROPERTIES ('" + option + "')");
    assertThat(text(table.sql(changes))).containsExactly("4", "5");
    assertThat(Subscriber.of(table, "changelog-producer", "on-read").drain())
        .containsExactly("+I,1,5");
  }

  @Test
  void startingOverRebuildsTheRowsAfterARollback() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)", "(2, 2)", "(2, 3)");
    Subscriber first = Subscriber.of(table, "consumer-id", "job", "startingVersion", "2");
    assertThat(first.drain()).hasSize(3);
    table.paimon().rollbackTo(2);
    assertThatThrownBy(first::drain)
        .hasMessageContainingAll(
            "new checkpoint", "no starting version", "consumer.ignore-progress");

    assertThat(
            Subscriber.of(table, "consumer-id", "job", "consumer.ignore-progress", "true").drain())
        .containsExactly("+I,1,1", "+I,2,2");
  }
}
