package dev.spillway.examples;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Debezium events into an orders table, and from there into a replica and two materialized views.
 * All three stay right through updates, deletes, and a backfill by {@code INSERT OVERWRITE}.
 */
public final class CdcPipeline {
  private static final String ORDER = "STRUCT<id: BIGINT, region: STRING, amount: BIGINT>";
  private static final String EVENT =
      "op STRING, before %s, after %s, source STRUCT<lsn: BIGINT>".formatted(ORDER, ORDER);

  private static final String SAMPLE_EVENTS =
      """
      {"op":"r","after":{"id":1,"region":"north","amount":100},"source":{"lsn":1}}
      {"op":"r","after":{"id":2,"region":"north","amount":50},"source":{"lsn":1}}
      {"op":"c","after":{"id":3,"region":"south","amount":70},"source":{"lsn":2}}
      {"op":"c","after":{"id":4,"region":"south","amount":10},"source":{"lsn":3}}
      {"op":"u","after":{"id":2,"region":"south","amount":55},"source":{"lsn":4}}
      {"op":"d","before":{"id":4},"source":{"lsn":5}}
      """;

  private CdcPipeline() {}

  public static void main(String[] args)
      throws IOException, TimeoutException, StreamingQueryException {
    ExampleSession session = ExampleSession.start(args);
    SparkSession spark = session.spark();
    createTables(spark);
    Path inbox = Files.createDirectories(session.directory().resolve("events"));
    Dataset<Row> events = spark.readStream().text(inbox.toString());

    Files.writeString(inbox.resolve("1.json"), SAMPLE_EVENTS);
    spark.sql("INSERT INTO shipments VALUES (1, 'rail'), (3, 'air')");
    catchUp(events, session.checkpoints());
    show(spark);

    // The backfill corrects order 1, drops order 3 and adds order 5.
    spark.sql(
        "INSERT OVERWRITE orders VALUES (1, 'north', 110), (2, 'south', 55), (5, 'west', 20)");
    catchUp(events, session.checkpoints());
    show(spark);
  }

  /** Creates the tables in the session's current database, which must be a SpillwayCatalog's. */
  public static void createTables(SparkSession spark) {
    spark.sql(
        """
        CREATE TABLE IF NOT EXISTS orders (id BIGINT, region STRING, amount BIGINT)
        TBLPROPERTIES ('primary-key'='id')""");
    spark.sql(
        """
        CREATE TABLE IF NOT EXISTS shipments (id BIGINT, carrier STRING)
        TBLPROPERTIES ('primary-key'='id')""");
    spark.sql(
        """
        CREATE MATERIALIZED VIEW IF NOT EXISTS order_details AS
        SELECT id, region, amount, carrier FROM orders LEFT JOIN shipments USING (id)""");
    spark.sql(
        """
        CREATE MATERIALIZED VIEW IF NOT EXISTS region_totals AS
        SELECT region, sum(amount) AS amount, count(*) AS orders, max(amount) AS largest
        FROM order_details GROUP BY region""");
    spark.sql(
        """
        CREATE TABLE IF NOT EXISTS orders_replica (id BIGINT, region STRING, amount BIGINT)
        TBLPROPERTIES ('primary-key'='id')""");
  }

  /**
   * Runs each stream until it has caught up, resuming from its checkpoint. Then refreshes the
   * views.
   *
   * @param events a stream with Debezium's JSON in the column {@code value}, as Kafka's source has
   */
  public static void catchUp(Dataset<Row> events, String checkpoints)
      throws TimeoutException, StreamingQueryException {
    pipe(asChanges(events), "orders", checkpoints + "/ingest");

    pipe(changesOf(events.sparkSession(), "orders"), "orders_replica", checkpoints + "/replica");
    events.sparkSession().sql("REFRESH MATERIALIZED VIEW region_totals CASCADE");
  }

  /** A delete event becomes a delete, any other an upsert. The log position orders them. */
  private static Dataset<Row> asChanges(Dataset<Row> events) {
    return events
        // Debezium follows each delete with a null, for Kafka's compaction.
        .where("value IS NOT NULL")
        .selectExpr("coalesce(get_json_object(string(value), '$.payload'), string(value)) AS json")
        .selectExpr("from_json(json, '" + EVENT + "', map('mode', 'FAILFAST')) AS event")
        .selectExpr(
            "if(event.op = 'd', event.before, event.after) AS row",
            "if(event.op = 'd', 'delete', 'insert') AS _change_type",
            "event.source.lsn AS _commit_version")
        .select("row.*", "_change_type", "_commit_version");
  }

  private static Dataset<Row> changesOf(SparkSession spark, String table) {
    return spark
        .readStream()
        .option("readChangeFeed", "true")
        .option("consumer-id", "replica")
        .table(table);
  }

  private static void pipe(Dataset<Row> changes, String table, String checkpoint)
      throws TimeoutException, StreamingQueryException {
    changes
        .writeStream()
        .option("checkpointLocation", checkpoint)
        .trigger(Trigger.AvailableNow())
        .toTable(table)
        .awaitTermination();
  }

  private static void show(SparkSession spark) {
    for (String table : List.of("order_details", "region_totals", "orders_replica")) {
      spark.sql("SELECT * FROM " + table + " ORDER BY 1").show();
    }
  }
}
