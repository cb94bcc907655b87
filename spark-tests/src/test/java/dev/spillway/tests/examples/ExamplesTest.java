package dev.spillway.tests.examples;

import static org.apache.spark.sql.RowFactory.create;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.examples.CdcPipeline;
import dev.spillway.examples.ManyPartitionLoad;
import dev.spillway.examples.ReplicateTable;
import dev.spillway.examples.RunningTotals;
import dev.spillway.examples.demo.ChangesDemo;
import dev.spillway.examples.demo.KeyedDemo;
import dev.spillway.examples.demo.ViewDemo;
import dev.spillway.examples.demo.WriteDemo;
import dev.spillway.spark.SpillwayCatalog;
import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples take the active session, as they take the one that spark-submit configures. */
class ExamplesTest {
  private final SparkSession spark = TestSpark.spillway();
  @TempDir Path directory;

  @Test
  void manyPartitionLoad() {
    ManyPartitionLoad.main(new String[] {directory.toString()});

    String totals = "SELECT count(*), sum(record_count), max(file_count) FROM `events$partitions`";
    assertThat(spark.sql(totals).first()).isEqualTo(create(365L, 500_000L, 2L));
  }

  @Test
  void replicateTable() throws Exception {
    ReplicateTable.main(new String[] {directory.toString()});

    assertThat(spark.table("customers_copy").collectAsList())
        .containsExactlyInAnyOrder(
            create(1, "Acme", "Kyiv"), create(3, "Cog", "Pune"), create(4, "Dyno", "Cork"));
  }

  @Test
  void runningTotals() throws Exception {
    RunningTotals.main(new String[] {directory.toString()});

    assertThat(spark.table("revenue").collectAsList())
        .containsExactlyInAnyOrder(create("north", 120L), create("south", 50L));
  }

  @Test
  void cdcPipeline() throws Exception {
    spark.conf().set("spark.spillway.write.strict", true);
    CdcPipeline.main(new String[] {directory.toString()});

    assertThat(spark.table("orders_replica").collectAsList())
        .containsExactlyInAnyOrder(
            create(1L, "north", 110L), create(2L, "south", 55L), create(5L, "west", 20L));
    assertThat(spark.table("region_totals").collectAsList())
        .containsExactlyInAnyOrder(
            create("north", 110L, 1L, 110L),
            create("south", 55L, 1L, 55L),
            create("west", 20L, 1L, 20L));
    assertThat(spark.sql("SELECT id, region, amount, carrier FROM order_details").collectAsList())
        .containsExactlyInAnyOrder(
            create(1L, "north", 110L, "rail"),
            create(2L, "south", 55L, null),
            create(5L, "west", 20L, null));
  }

  @Test
  void demoOnAUsersData() throws Exception {
    useNewDatabase();
    String source = directory.resolve("it's mine").toString();
    spark
        .range(1_000)
        .selectExpr("map('a', id) AS m", "id % 3 AS `my.part`")
        .write()
        .parquet(source);
    var demo = new WriteDemo(spark, directory);

    demo.load(source, "my.part");
    assertThat(spark.table("spillway").count()).isEqualTo(1_000);
    assertThatThrownBy(() -> demo.load(source, "absent")).hasMessageContaining("[m, my.part]");
  }

  @Test
  void demoOnTpch() throws Exception {
    spark.conf().set("spark.sql.catalog.paimon", SpillwayCatalog.class.getName());
    useNewDatabase();
    new KeyedDemo(spark, directory).run(0.001);
    long orders = spark.table("orders").count();
    new ChangesDemo(spark, directory).run();

    assertThat(spark.table("replica").count()).isEqualTo(orders - 2).isGreaterThan(1_500);

    new ViewDemo(spark).run();
    assertThat(spark.table("order_details").count()).isEqualTo(orders - 2);
  }

  private void useNewDatabase() {
    String database = TestSpark.uniqueName("demo");
    spark.sql("CREATE DATABASE " + database);
    spark.sql("USE " + database);
  }
}
