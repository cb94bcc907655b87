package dev.spillway.bench.views;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Facts with their orders and customers, in 24 partitions by time, and three views of them. */
final class Sales {
  static final long FACTS = 8_000_000;
  static final int MONTHS = 24;

  private static final int FACTS_IN_AN_ORDER = 4;
  private static final int FACTS_OF_A_CUSTOMER = 80;
  private static final String KEYED =
      " PARTITIONED BY (month) TBLPROPERTIES ('bucket'='1', 'primary-key'='month,%s')";
  private static final String JOINED =
      " FROM facts JOIN orders USING (month, order_id) JOIN customers USING (customer_id)";

  /** A view's name in SQL and in the report, and what follows that name in its CREATE. */
  record View(String name, String label, String definition) {}

  static final List<View> VIEWS =
      List.of(
          new View(
              "sums",
              "Sums of the facts",
              "AS SELECT month, category, count(*) AS sales, sum(quantity) AS units, sum(amount) AS revenue FROM facts GROUP BY month, category"),
          new View(
              "regions",
              "Sums over three tables",
              "AS SELECT month, region, status, count(*) AS sales, sum(amount) AS revenue"
                  + JOINED
                  + " GROUP BY month, region, status"),
          new View("wide", "The wide join", "PARTITIONED BY (month) AS SELECT *" + JOINED));

  private final SparkSession spark;
  private final String database;
  private final long orders;
  private final long customers;
  private int round;

  Sales(Bench bench, long facts) {
    this.spark = bench.spark(Engine.SPILLWAY);
    this.database = "paimon.sales_" + bench.newTablePath().getFileName();
    this.orders = Math.max(1, facts / FACTS_IN_AN_ORDER / MONTHS) * MONTHS;
    this.customers = Math.max(1, facts / FACTS_OF_A_CUSTOMER);
    spark.sql("CREATE DATABASE " + database);
    spark.sql("USE " + database);
    spark.sql("CREATE TABLE facts" + KEYED.formatted("id") + " AS " + facts(MONTHS, 1));
    spark.sql("CREATE TABLE orders" + KEYED.formatted("order_id") + " AS " + orders(MONTHS, 1));
    spark.sql(
        """
        CREATE TABLE customers TBLPROPERTIES ('bucket'='1', 'primary-key'='customer_id') AS
        SELECT id AS customer_id, concat('Customer ', id) AS name, concat('Region ', id %% 25) AS region FROM range(%d)
        """
            .formatted(customers));
    VIEWS.forEach(
        view -> spark.sql("CREATE MATERIALIZED VIEW " + view.name + " " + view.definition));
  }

  /** Updates this share of all facts and orders, drawn from the last so many months. */
  void change(int months, double share) {
    round++;
    spark.sql("INSERT INTO facts " + facts(months, share));
    spark.sql("INSERT INTO orders " + orders(months, share));
  }

  /** Whatever that costs, so that tables of different sizes are refreshed in the same way. */
  void refreshIncrementally() {
    VIEWS.forEach(
        view ->
            spark.sql(
                "ALTER TABLE "
                    + view.name
                    + " SET TBLPROPERTIES ('spillway.view.refresh'='incremental')"));
  }

  /** Gives the method and the reason. */
  String refresh(View view, String how) {
    Row result = spark.sql("REFRESH MATERIALIZED VIEW " + view.name + how).collectAsList().get(0);
    return result.getString(1) + ": " + result.getString(2);
  }

  Checksum checksum(View view) {
    return Checksum.of(spark.table(view.name));
  }

  void drop() {
    spark.sql("USE spark_catalog.default");
    spark.sql("DROP DATABASE " + database + " CASCADE");
  }

  private String facts(int months, double share) {
    long all = orders * FACTS_IN_AN_ORDER;
    return """
        SELECT id, id DIV %d AS order_id, int(id DIV %d) AS month, pmod(hash(id), 100) AS category,
          1 + pmod(hash(id, %3$d), 50) AS quantity, CAST(pmod(hash(id, %3$d, 1), 100000) / 100 AS DECIMAL(12,2)) AS amount
        """
            .formatted(FACTS_IN_AN_ORDER, all / MONTHS, round)
        + drawn(all, months, share);
  }

  private String orders(int months, double share) {
    return """
        SELECT id AS order_id, int(id DIV %d) AS month, pmod(xxhash64(id), %d) AS customer_id,
          concat('Status ', pmod(hash(id, %d), 5)) AS status, timestamp_seconds(1700000000 + id) AS placed
        """
            .formatted(orders / MONTHS, customers, round)
        + drawn(orders, months, share);
  }

  private String drawn(long all, int months, double share) {
    return " FROM range(%d, %d, 1, 2) WHERE pmod(xxhash64(id, %d, %2$d), 1000000) < %d"
        .formatted(
            all / MONTHS * (MONTHS - months),
            all,
            round,
            Math.round(1e6 * share * MONTHS / months));
  }
}
