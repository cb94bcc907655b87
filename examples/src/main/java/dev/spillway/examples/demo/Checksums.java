package dev.spillway.examples.demo;

import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Compares two tables by their counts, and by a sum of hashes over every column. */
final class Checksums {
  private Checksums() {}

  static void requireEqual(SparkSession spark, String expected, String actual) {
    if (!of(spark, expected).equals(of(spark, actual))) {
      throw new IllegalStateException("The table " + actual + " differs from " + expected + ".");
    }
  }

  private static Row of(SparkSession spark, String table) {
    return spark
        .table(table)
        .selectExpr("count(*)", "sum(CAST(xxhash64(*) AS DECIMAL(38)))")
        .first();
  }
}
