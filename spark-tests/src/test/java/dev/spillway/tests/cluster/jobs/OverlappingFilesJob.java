package dev.spillway.tests.cluster.jobs;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Reads a table as a stream, and compacts it. It takes the name, the keys, their last version and a
 * checkpoint.
 */
public final class OverlappingFilesJob {
  private OverlappingFilesJob() {}

  public static void main(String[] args) throws Exception {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      spark
          .readStream()
          .option("readChangeFeed", true)
          .table(args[0])
          .writeStream()
          .format("memory")
          .queryName("seen")
          .option("checkpointLocation", args[3])
          .trigger(Trigger.AvailableNow())
          .start()
          .awaitTermination();
      long newest = spark.sql("SELECT * FROM seen WHERE version = " + args[2]).count();
      Jobs.require(newest == Long.parseLong(args[1]), "The stream gave " + newest + " newest rows");
      spark.sql("CALL sys.compact(table => 'default." + args[0] + "')");
      scanLargeValues(spark, args[0] + "_large");
    }
  }

  /** A batch of as many rows as usual would not fit the heap. */
  private static void scanLargeValues(SparkSession spark, String table) {
    spark.sql(
        "CREATE TABLE %s AS SELECT id || repeat('x', 200000) AS s FROM range(1000, 2100, 1, 1)"
            .formatted(table));
    long length = spark.sql("SELECT sum(length(s)) FROM " + table).first().getLong(0);
    Jobs.require(length == 1100 * 200_004L, "The scan gave " + length + " characters");
  }
}
