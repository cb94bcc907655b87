package dev.spillway.examples;

import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Keeps revenue by region right while orders are changed, moved and deleted. Each before-image
 * takes its amount back out, and the sink adds each micro-batch exactly once.
 */
public final class RunningTotals {
  private RunningTotals() {}

  public static void main(String[] args) throws TimeoutException, StreamingQueryException {
    ExampleSession session = ExampleSession.start(args);
    SparkSession spark = session.spark();
    spark.sql(
        """
        CREATE TABLE IF NOT EXISTS orders (id INT, region STRING, amount BIGINT)
        TBLPROPERTIES ('primary-key'='id')""");
    spark.sql(
        """
        CREATE TABLE IF NOT EXISTS revenue (region STRING, amount BIGINT)
        TBLPROPERTIES ('primary-key'='region', 'merge-engine'='aggregation',
                       'fields.amount.aggregate-function'='sum')""");

    spark.sql("INSERT INTO orders VALUES (1, 'north', 100), (2, 'north', 50), (3, 'south', 70)");
    catchUp(session);
    spark.table("revenue").orderBy("region").show();

    spark.sql("INSERT INTO orders VALUES (1, 'north', 120), (2, 'south', 50)");
    spark.sql("DELETE FROM orders WHERE id = 3");
    catchUp(session);
    spark.table("revenue").orderBy("region").show();
  }

  private static void catchUp(ExampleSession session)
      throws TimeoutException, StreamingQueryException {
    session
        .spark()
        .readStream()
        .option("readChangeFeed", "true")
        .option("consumer-id", "revenue")
        .table("orders")
        .select("region", "amount", "_change_type")
        .writeStream()
        .option("checkpointLocation", session.checkpoints() + "/revenue")
        .trigger(Trigger.AvailableNow())
        .toTable("revenue")
        .awaitTermination();
  }
}
