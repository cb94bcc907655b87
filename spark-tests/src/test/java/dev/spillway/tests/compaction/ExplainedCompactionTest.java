package dev.spillway.tests.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A columnar write says in EXPLAIN when Paimon's own code will compact for it. */
class ExplainedCompactionTest {
  private static final String LEFT = "compaction: Paimon's own";

  @ParameterizedTest
  @ValueSource(strings = {"INSERT INTO %s VALUES (1, 1)", "UPDATE %s SET v = 2"})
  void onlyWhereItDoes(String statement) {
    SparkSession spark = TestSpark.spillway();
    String table = TestSpark.uniqueName("explained");
    spark.sql("CREATE TABLE " + table + " (k INT, v INT) TBLPROPERTIES ('primary-key'='k')");
    Supplier<String> plan =
        () -> spark.sql("EXPLAIN " + statement.formatted(table)).first().getString(0);
    assertThat(plan.get()).contains("Spillway").doesNotContain(LEFT);

    spark.conf().set("spark.paimon.lookup.remote-file.enabled", true);
    assertThat(plan.get()).contains("Spillway", LEFT, "lookup.remote-file.enabled");
    spark.conf().set("spark.paimon.write-only", true);
    assertThat(plan.get()).doesNotContain(LEFT);
  }
}
