package dev.spillway.examples;

import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** Keeps a copy of a table up to date from its change feed. The source needs no special option. */
public final class ReplicateTable {
  private ReplicateTable() {}

  public static void main(String[] args) throws TimeoutException, StreamingQueryException {
    ExampleSession session = ExampleSession.start(args);
    SparkSession spark = session.spark();
    for (String table : new String[] {"customers", "customers_copy"}) {
      spark.sql(
          "CREATE TABLE IF NOT EXISTS "
              + table
              + " (id INT, name STRING, city STRING) TBLPROPERTIES ('primary-key'='id')");
    }

    spark.sql(
        "INSERT INTO customers VALUES (1, 'Acme', 'Oslo'), (2, 'Bolt', 'Lima'), (3, 'Cog', 'Pune')");
    catchUp(session);

    spark.sql("UPDATE customers SET city = 'Kyiv' WHERE id = 1");
    spark.sql("DELETE FROM customers WHERE id = 2");
    spark.sql("INSERT INTO customers VALUES (4, 'Dyno', 'Cork')");
    catchUp(session);

    spark.table("customers_copy").orderBy("id").show();
  }

  /** The first call copies the current rows. Later calls resume from the checkpoint. */
  private static void catchUp(ExampleSession session)
      throws TimeoutException, StreamingQueryException {
    session
        .spark()
        .readStream()
        .option("readChangeFeed", "true")
        .option("consumer-id", "customers_copy")
        .table("customers")
        .writeStream()
        .option("checkpointLocation", session.checkpoints() + "/customers_copy")
        .trigger(Trigger.AvailableNow())
        .toTable("customers_copy")
        .awaitTermination();
  }
}
