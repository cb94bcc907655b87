package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a lineage listener finds in the optimized plan of a columnar write. */
class OptimizedPlanTest {
  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("lineage");

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOverwriteIsOneWithItsCondition(boolean v2) {
    session.sql("CREATE TABLE " + table + " (k INT, p INT) PARTITIONED BY (p)");
    session.conf().set(Twins.USE_V2_WRITE, v2);
    assertThat(planOf("INSERT INTO $t VALUES (1, 1)")).isInstanceOf(AppendData.class);
    assertThat(planOf("INSERT OVERWRITE $t PARTITION (p = 7) VALUES (1)"))
        .isInstanceOfSatisfying(
            OverwriteByExpression.class,
            it -> assertThat(it.deleteExpr().sql()).contains("p", "7"));
    session.conf().set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    assertThat(planOf("INSERT OVERWRITE $t VALUES (1, 1)"))
        .isInstanceOf(OverwritePartitionsDynamic.class);
  }

  @Test
  void soIsTheNestedWriteOfAPathOrOfAReplacedTable() {
    session.sql("CREATE TABLE " + table + " (id BIGINT)");
    String path = TestSpark.table(table).location().toString();
    assertThat(planOf(() -> session.range(1).write().format("paimon").mode("append").save(path)))
        .isInstanceOf(AppendData.class);
    assertThat(planOf(() -> session.range(1).write().format("paimon").mode("overwrite").save(path)))
        .isInstanceOf(OverwriteByExpression.class);
    assertThat(
            planOf(
                () ->
                    session.range(1).write().format("paimon").mode("overwrite").saveAsTable(table)))
        .isInstanceOf(OverwriteByExpression.class);
  }

  private LogicalPlan planOf(String statement) {
    return planOf(() -> session.sql(statement.replace("$t", table)));
  }

  private LogicalPlan planOf(Runnable write) {
    return WritePlans.executionOf(session, write).optimizedPlan();
  }
}
