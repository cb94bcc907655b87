package dev.spillway.examples.demo;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Races Spillway against Paimon alone on a primary-key table with the default layout: a load, some
 * upserts and a {@code MERGE}. It leaves Spillway's table behind as {@code orders}.
 */
public final class KeyedDemo {
  private static final int UPSERTS = 3;
  private static final int WARM_UP_SHARE = 10;

  private record Stage(String label, List<String> statements) {}

  private final SparkSession spark;
  private final String staging;

  /** The session's default catalog must be Paimon's. */
  public KeyedDemo(SparkSession spark, Path directory) {
    this.spark = spark;
    this.staging = directory.resolve("orders").toString();
  }

  public void run(double scale) {
    System.out.println("Generating TPC-H orders at scale " + scale);
    Tpch.orders(spark, scale).write().parquet(staging);
    Dataset<Row> orders = spark.read().parquet(staging);

    System.out.println("Warming up both writers");
    orders
        .where("pmod(hash(o_custkey), " + WARM_UP_SHARE + ") = 0")
        .createOrReplaceTempView("input");
    time("paimon_orders", false);
    time("orders", true);

    System.out.printf(
        Locale.ROOT,
        "%n1. %,d orders in a table whose only property is 'primary-key'%n%n",
        orders.count());
    orders.createOrReplaceTempView("input");
    double[] paimon = time("paimon_orders", false);
    double[] spillway = time("orders", true);
    System.out.printf(Locale.ROOT, "   %-26s %12s %10s%n", "", "Paimon alone", "Spillway");
    for (int i = 0; i < paimon.length; i++) {
      System.out.printf(
          Locale.ROOT,
          "   %-26s %10.1f s %8.1f s %6.1fx%n",
          stages("orders").get(i).label(),
          paimon[i],
          spillway[i],
          paimon[i] / spillway[i]);
    }
    Checksums.requireEqual(spark, "paimon_orders", "orders");
    System.out.println("\n   Both tables have the same rows.");
  }

  private static List<Stage> stages(String table) {
    List<String> upserts =
        IntStream.range(0, UPSERTS)
            .mapToObj(round -> "INSERT INTO " + table + " " + repriced(round))
            .toList();
    String merge =
        """
        MERGE INTO %s t
        USING (%s UNION ALL SELECT -o_orderkey, * EXCEPT (o_orderkey) FROM (%s)) s
        ON t.o_orderkey = s.o_orderkey
        WHEN MATCHED AND s.o_orderstatus = 'P' THEN DELETE
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *"""
            .formatted(table, repriced(UPSERTS), repriced(UPSERTS + 1));
    return List.of(
        new Stage("Load", List.of("INSERT INTO " + table + " SELECT * FROM input")),
        new Stage(UPSERTS + " upserts of 5% each", upserts),
        new Stage("MERGE of 10%", List.of(merge)));
  }

  /** One of twenty scattered shares of the orders, each with a new price. */
  private static String repriced(int share) {
    return """
        SELECT o_orderkey, o_custkey, o_orderstatus,
               CAST(o_totalprice + 1 AS DECIMAL(12,2)) AS o_totalprice, o_orderdate
        FROM input WHERE pmod(hash(o_orderkey), 20) = %d"""
        .formatted(share);
  }

  /** The seconds of each stage, on a new table. */
  private double[] time(String table, boolean spillway) {
    spark.conf().set("spark.spillway.write.enabled", spillway);
    spark.conf().set("spark.spillway.scan.enabled", spillway);
    // Never time a silent fallback to Paimon's own writer under Spillway's name.
    spark.conf().set("spark.spillway.write.strict", spillway);
    spark.sql("DROP TABLE IF EXISTS " + table);
    spark.sql(
        "CREATE TABLE %s (%s) TBLPROPERTIES ('primary-key'='o_orderkey')"
            .formatted(table, spark.table("input").schema().toDDL()));
    return stages(table).stream()
        .mapToDouble(
            stage -> {
              long start = System.nanoTime();
              stage.statements().forEach(spark::sql);
              return (System.nanoTime() - start) / 1e9;
            })
        .toArray();
  }
}
