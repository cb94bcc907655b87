package dev.spillway.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.changelog.ChangeReadException;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.LostFile;
import java.util.List;
import org.apache.spark.SparkException;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import py4j.Gateway;
import py4j.ReturnObject;

/** How an error inside a task reaches a program on the JVM, and one behind PySpark's gateway. */
class TaskErrorsTest {
  private final SparkSession spark = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("task_errors");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO %s SELECT id, 'x1' FROM range(2)",
        "INSERT OVERWRITE %s SELECT id, 'x1' FROM range(2)",
        "CREATE TABLE %s_copy TBLPROPERTIES ('rowkind.field'='op') AS SELECT 1 AS k, 'x1' AS op"
      })
  void ofAWrite(String statement) {
    spark.sql(
        "CREATE TABLE %s (k BIGINT, op STRING) TBLPROPERTIES ('primary-key'='k', 'rowkind.field'='op')"
            .formatted(table));

    assertArrives(statement.formatted(table), SpillwayException.class, "holds 'x1'");
    assertThat(TestSpark.table(table).latestSnapshot()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%s",
        "SELECT k, count(*) FROM (%s) GROUP BY k",
        "SELECT /*+ BROADCAST(c) */ id FROM range(9) JOIN (%s) c ON id = k"
      })
  void ofAChangeRead(String query) throws Exception {
    assertArrives(
        query.formatted(LostFile.changesOf(table)), ChangeReadException.class, LostFile.ERROR);
  }

  @Test
  void thatIsNotSpillwaysStaysAsItIs() {
    spark.sql("CREATE TABLE " + table + " (k BIGINT)");

    assertThat(failureInPySpark("INSERT INTO " + table + " SELECT 1 DIV id FROM range(2)"))
        .isInstanceOf(ArithmeticException.class);
  }

  private void assertArrives(String sql, Class<? extends SpillwayException> type, String message) {
    assertThatThrownBy(() -> spark.sql(sql).collect())
        .isInstanceOf(SparkException.class)
        .cause()
        .isInstanceOf(type)
        .hasMessageContaining(message);
    assertThat(failureInPySpark(sql))
        .isInstanceOf(SpillwayException.class)
        .hasMessageStartingWith("Cannot ")
        .hasMessageContaining(message);
  }

  /** What PySpark's gateway would hand to Python. It answers with a reference to the error. */
  private Throwable failureInPySpark(String sql) {
    Gateway gateway = new Gateway(null);
    gateway.startup();
    ReturnObject answer = gateway.invoke("sql", gateway.putNewObject(spark), List.of(sql));
    if (!answer.isError()) {
      answer = gateway.invoke("collect", answer.getName(), List.of());
    }
    assertThat(answer.isError()).isTrue();
    return (Throwable) gateway.getObject(answer.getName());
  }
}
