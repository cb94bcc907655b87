package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.HashIndexes;
import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.data.BinaryRow;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Left alone, two tasks of Paimon's first write can fill one bucket, and only one index stays. */
class FirstFallbackTest {
  private static final String ROWS = "SELECT id AS k, id % 10 AS p FROM range(300)";

  private final SparkSession spark = TestSpark.spillway();
  private final String name = TestSpark.uniqueName("first_fallback");

  @TempDir Path checkpoint;

  @ParameterizedTest
  @ValueSource(strings = {"insert", "ctas", "merge", "path", "stream"})
  void everyKeyGetsIntoTheHashIndex(String way) throws Exception {
    String definition =
        """
        PARTITIONED BY (p) TBLPROPERTIES ('primary-key'='k,p', 'file.format'='avro',
          'dynamic-bucket.assigner-parallelism'='5', 'dynamic-bucket.initial-buckets'='3')""";
    spark.sql(
        way.equals("ctas")
            ? "CREATE TABLE %s %s AS %s".formatted(name, definition, ROWS)
            : "CREATE TABLE %s (k BIGINT, p BIGINT) %s".formatted(name, definition));
    String path = TestSpark.table(name).location().toString();

    switch (way) {
      case "insert" -> spark.sql("INSERT INTO " + name + " " + ROWS);
      case "merge" ->
          spark.sql(
              "MERGE INTO %s t USING (%s) s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *"
                  .formatted(name, ROWS));
      case "path" -> spark.sql(ROWS).write().format("paimon").mode("append").save(path);
      case "stream" -> streamInto(path);
      default -> {}
    }

    assertThat(spark.table(name).count()).isEqualTo(300);
    HashIndexes.assertSound(TestSpark.table(name));
    assertThat(TestSpark.table(name).options())
        .containsEntry("dynamic-bucket.assigner-parallelism", "5");
  }

  @ParameterizedTest
  @CsvSource({"parquet, false", "parquet, true", "avro, false"})
  void anIndexThatStockLeftShortTakesNoNewKeysUntilAnOverwrite(String format, boolean compacted) {
    SparkSession stock = TestSpark.stock();
    stock.sql(
        """
        CREATE TABLE %s PARTITIONED BY (p) TBLPROPERTIES ('primary-key'='k,p', 'file.format'='%s',
        'dynamic-bucket.assigner-parallelism'='5', 'dynamic-bucket.initial-buckets'='3') AS %s"""
            .formatted(name, format, ROWS));
    if (compacted) {
      stock.sql("CALL sys.compact(table => '%s')".formatted(name));
    }
    SparkSession.setActiveSession(spark);
    String insert = "INSERT INTO " + name + " " + ROWS;
    String remedy = "INSERT OVERWRITE default.%1$s SELECT * FROM default.%1$s".formatted(name);

    assertThatThrownBy(() -> spark.sql(insert)).hasMessageContainingAll("hash index", remedy);

    spark.sql(remedy);
    spark.sql(insert);
    assertThat(spark.table(name).count()).isEqualTo(300);
  }

  @Test
  void twoKeysWithOneHashAreNoGapInTheIndex() {
    Map<Integer, String> seen = new HashMap<>();
    String key = null;
    String twin = null;
    for (int i = 0; twin == null; i++) {
      key = "key number " + i;
      twin = seen.put(BinaryRow.singleColumn(key).hashCode(), key);
    }
    spark.sql(
        "CREATE TABLE %s TBLPROPERTIES ('primary-key'='k', 'dynamic-bucket.initial-buckets'='1') AS SELECT explode(array('%s', '%s')) k"
            .formatted(name, key, twin));

    spark.sql("INSERT INTO " + name + " VALUES ('new')");

    assertThat(spark.table(name).count()).isEqualTo(3);
    assertThat(TestSpark.table(name).store().newIndexFileHandler().scanEntries())
        .singleElement()
        .matches(entry -> entry.indexFile().rowCount() == 2);
  }

  private void streamInto(String path) throws Exception {
    spark.sql("CREATE TABLE %s_source AS %s".formatted(name, ROWS));
    spark
        .readStream()
        .table(name + "_source")
        .writeStream()
        .format("paimon")
        .option("checkpointLocation", checkpoint.toString())
        .trigger(Trigger.AvailableNow())
        .start(path)
        .awaitTermination();
  }
}
