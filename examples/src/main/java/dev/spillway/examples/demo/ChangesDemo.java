package dev.spillway.examples.demo;

import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** Keeps a replica of the table {@code orders} right through an {@code INSERT OVERWRITE}. */
public final class ChangesDemo {
  private static final String BACKFILL =
      """
      INSERT OVERWRITE orders
      SELECT o_orderkey, o_custkey, o_orderstatus,
             if(o_orderkey = 1, 0, o_totalprice), o_orderdate
      FROM orders WHERE o_orderkey NOT IN (2, 3)""";

  private final SparkSession spark;
  private final Path directory;

  /** The session's default catalog must be a SpillwayCatalog. */
  public ChangesDemo(SparkSession spark, Path directory) {
    this.spark = spark;
    this.directory = directory;
  }

  public void run() throws StreamingQueryException, TimeoutException {
    System.out.println("\n2. A replica that follows the table's changes\n");
    spark.sql(
        "CREATE TABLE replica (%s) TBLPROPERTIES ('primary-key'='o_orderkey')"
            .formatted(spark.table("orders").schema().toDDL()));
    catchUp();

    long next = spark.sql("SELECT max(snapshot_id) FROM `orders$snapshots`").first().getLong(0) + 1;
    System.out.println("\n" + BACKFILL + "\n");
    spark.sql(BACKFILL);
    System.out.println("The overwrite replaced every file. These rows changed:");
    spark
        .sql("SELECT * EXCEPT (_commit_timestamp) FROM paimon_changes('orders', " + next + ")")
        .orderBy("o_orderkey")
        .show();
    catchUp();
  }

  private void catchUp() throws StreamingQueryException, TimeoutException {
    spark
        .readStream()
        .option("readChangeFeed", "true")
        .table("orders")
        .writeStream()
        .option("checkpointLocation", directory.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .toTable("replica")
        .awaitTermination();
    Checksums.requireEqual(spark, "orders", "replica");
    System.out.printf(
        Locale.ROOT,
        "   The replica equals the table: %,d rows.%n",
        spark.table("replica").count());
  }
}
