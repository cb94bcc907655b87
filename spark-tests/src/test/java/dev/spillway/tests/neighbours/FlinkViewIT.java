package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Flink writes the source of materialized views, and reads them as ordinary tables. */
class FlinkViewIT {
  @Test
  void flinkFeedsAndReadsViews(@TempDir Path directory) throws IOException {
    SparkSession spark = TestSpark.spillway();
    String table = TestSpark.uniqueName("sales");
    String create =
        "CREATE MATERIALIZED VIEW %s_%s TBLPROPERTIES ('spillway.view.refresh'='incremental') AS %s";
    spark.sql("CREATE TABLE " + table + " (g STRING, x INT)");
    spark.sql("INSERT INTO " + table + " VALUES ('a', 1), (NULL, 2)");
    spark.sql(
        create.formatted(table, "totals", "SELECT g, sum(x) AS x FROM " + table + " GROUP BY g"));
    spark.sql(create.formatted(table, "copies", "SELECT g, x FROM " + table));

    try (var flink = new Flink(directory, "batch")) {
      flink.sql("INSERT INTO " + table + " VALUES ('a', 1), (CAST(NULL AS STRING), 3)");
      spark.sql("REFRESH MATERIALIZED VIEW " + table + "_totals");
      spark.sql("REFRESH MATERIALIZED VIEW " + table + "_copies");

      String rows = "SELECT concat(coalesce(g, '-'), CAST(x AS STRING)) FROM " + table;
      assertThat(flink.sql(rows + "_totals")).containsExactlyInAnyOrder("a2", "-5");
      assertThat(flink.sql(rows + "_copies")).containsExactlyInAnyOrder("a1", "a1", "-2", "-3");
    }
  }
}
