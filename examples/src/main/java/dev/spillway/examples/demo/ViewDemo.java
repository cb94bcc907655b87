package dev.spillway.examples.demo;

import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Refreshes a join of {@code orders} after a small change, and then computes it again in full. */
public final class ViewDemo {
  private static final String QUERY =
      "SELECT o_orderkey, o_orderdate, o_totalprice, o_custkey, c_name FROM orders JOIN customers USING (o_custkey)";

  private static final int WARM_UP_CHANGES = 2;

  private final SparkSession spark;

  /** The session's default catalog must be Paimon's. */
  public ViewDemo(SparkSession spark) {
    this.spark = spark;
  }

  public void run() {
    System.out.println("\n3. A materialized view\n\n   " + QUERY + "\n");
    spark.sql(
        """
        CREATE TABLE customers TBLPROPERTIES ('primary-key'='o_custkey') AS
        SELECT DISTINCT o_custkey, concat('Customer ', o_custkey) AS c_name FROM orders""");
    spark.sql("CREATE MATERIALIZED VIEW order_details AS " + QUERY);
    long newest = spark.sql("SELECT max(o_orderkey) FROM orders").first().getLong(0);
    String change =
        "UPDATE orders SET o_totalprice = o_totalprice + 1 WHERE o_orderkey >= "
            + (newest - newest / 1000);
    for (int i = 0; i < WARM_UP_CHANGES; i++) {
      spark.sql(change);
      spark.sql("REFRESH MATERIALIZED VIEW order_details");
    }
    spark.sql(change);
    System.out.println("   After an update of the newest orders:\n");
    time("REFRESH MATERIALIZED VIEW order_details");
    spark.sql(QUERY).createOrReplaceTempView("recomputed");
    Checksums.requireEqual(spark, "recomputed", "order_details");
    time("REFRESH MATERIALIZED VIEW order_details FULL");
    System.out.println("\n   The refreshed view had the same rows as its query.");
  }

  private void time(String refresh) {
    long start = System.nanoTime();
    Row result = spark.sql(refresh).first();
    System.out.printf(
        Locale.ROOT,
        "   %-46s %5.1f s   %s, %,d rows%n",
        refresh,
        (System.nanoTime() - start) / 1e9,
        result.getString(1),
        result.getLong(3));
  }
}
