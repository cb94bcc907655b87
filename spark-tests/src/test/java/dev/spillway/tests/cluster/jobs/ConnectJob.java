package dev.spillway.tests.cluster.jobs;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/** A Spark Connect client of the server in its own driver. It takes the port and a checkpoint. */
public final class ConnectJob {
  private ConnectJob() {}

  public static void main(String[] args) throws Exception {
    try (SparkSession server = SparkSession.builder().getOrCreate();
        SparkSession client =
            SparkSession.builder().connect().remote("sc://127.0.0.1:" + args[0]).create()) {
      Jobs.require(client.getClass() != server.getClass(), "The client is no Connect session");
      client.sql(
          "CREATE TABLE connect_source (k BIGINT, v STRING) TBLPROPERTIES ('primary-key'='k')");
      client.sql(
          "CREATE MATERIALIZED VIEW connect_view AS SELECT v, count(*) AS n FROM connect_source GROUP BY v");
      client.sql(
          "CREATE TABLE connect_replica (k BIGINT, v STRING) TBLPROPERTIES ('primary-key'='k', 'changelog-producer'='lookup')");
      client.range(100).selectExpr("id AS k", "'old' AS v").writeTo("connect_source").append();
      client.sql("UPDATE connect_source SET v = 'new' WHERE k < 10");
      client.sql("DELETE FROM connect_source WHERE k >= 95");

      client.sql("REFRESH MATERIALIZED VIEW connect_view").collectAsList();
      long changes =
          client
              .read()
              .option("readChangeFeed", true)
              .option("startingVersion", 2)
              .table("connect_source")
              .count();
      Jobs.require(changes == 2 * 10 + 5, "The batch feed has " + changes + " rows");

      client
          .readStream()
          .option("readChangeFeed", true)
          .option("startingVersion", 1)
          .table("connect_source")
          .writeStream()
          .format("paimon")
          .option("checkpointLocation", args[1])
          .trigger(Trigger.AvailableNow())
          .start(Jobs.pathOf(server, "connect_replica"))
          .awaitTermination();
    }
  }
}
