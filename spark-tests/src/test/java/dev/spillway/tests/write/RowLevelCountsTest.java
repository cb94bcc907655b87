package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.spark.shim.Scala;
import dev.spillway.tests.TestSpark;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.CommandResultExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rows that a statement says it inserted, updated and deleted. */
class RowLevelCountsTest {
  private static final String KEYED = "'primary-key'='k,p', 'bucket'='1'";

  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("counts");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "false|" + KEYED,
        "false|'row-tracking.enabled'='true'",
        "true|'bucket'='-1'",
        "false|'deletion-vectors.enabled'='true'",
        "true|'deletion-vectors.enabled'='true'"
      })
  void everyWayOfStoringChangesCountsThem(boolean v2, String options) {
    fill(options);
    session.conf().set(Twins.USE_V2_WRITE, v2);
    assertThat(counts("DELETE FROM $t WHERE p = 1")).containsExactly(0L, 0L, 10L);
    assertThat(counts("UPDATE $t SET v = NULL WHERE k < 2")).containsExactly(0L, 2L, 0L);
    assertThat(counts("UPDATE $t SET v = 0 WHERE v IN (SELECT id FROM range(5))"))
        .containsExactly(0L, 3L, 0L);
    assertThat(counts("DELETE FROM $t WHERE v > 8")).containsExactly(0L, 0L, 1L);
    assertThat(
            counts(
                """
                MERGE INTO $t t USING (SELECT int(id) k, id v, 0 p FROM range(5, 15)) s
                ON t.k = s.k AND t.p = s.p
                WHEN MATCHED AND t.k = 5 THEN DELETE
                WHEN MATCHED AND t.k < 8 THEN UPDATE SET *
                WHEN NOT MATCHED AND s.k < 14 THEN INSERT *
                WHEN NOT MATCHED BY SOURCE AND t.v = 0 THEN DELETE
                WHEN NOT MATCHED BY SOURCE AND t.k = 1 THEN UPDATE SET v = 1
                """))
        .containsExactly(5L, 3L, 4L);
    assertThat(session.table(table).count()).isEqualTo(10);
  }

  @Test
  void theUiIsToldAndShowsNoCountThatIsUnknown() {
    fill(KEYED);
    counts("UPDATE $t SET v = 1 WHERE k < 3");
    assertThat(shownCounts())
        .containsEntry("number of updated rows", "3")
        .containsEntry("number of deleted rows", "0");

    counts("DELETE FROM $t");
    assertThat(shownCounts())
        .containsEntry("number of updated rows", "0")
        .doesNotContainKey("number of deleted rows");
  }

  @Test
  void deletionsThatTheTableIgnoresAreNotCounted() {
    fill(KEYED + ", 'ignore-delete'='true'");
    assertThat(counts("DELETE FROM $t WHERE k = 1")).containsExactly(0L, 0L, 0L);
  }

  private void fill(String options) {
    session.sql(
        "CREATE TABLE %s (k INT, v INT, p INT) PARTITIONED BY (p) TBLPROPERTIES (%s)"
            .formatted(table, options));
    session.sql("INSERT INTO " + table + " SELECT id, id, id DIV 10 FROM range(0, 20, 1, 1)");
  }

  private List<Long> counts(String statement) {
    var result = session.sql(statement.replace("$t", table)).queryExecution().executedPlan();
    SparkPlan node = ((CommandResultExec) result).commandPhysicalPlan();
    return Stream.of("numInsertedRows", "numUpdatedRows", "numDeletedRows")
        .map(name -> node.metrics().apply(name).value())
        .toList();
  }

  /** Those of the last statement. */
  private Map<String, String> shownCounts() {
    WritePlans.drainEvents(session);
    var store = session.sharedState().statusStore();
    var statement =
        Scala.list(store.executionsList()).stream()
            .filter(execution -> execution.physicalPlanDescription().contains("SpillwayRowLevel"))
            .reduce((earlier, later) -> later)
            .orElseThrow();
    var values = store.executionMetrics(statement.executionId());
    return Scala.list(statement.metrics()).stream()
        .filter(metric -> values.contains(metric.accumulatorId()))
        .collect(Collectors.toMap(it -> it.name(), it -> values.apply(it.accumulatorId())));
  }
}
