package dev.spillway.tests.cluster.jobs;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Streams a table's changes, one commit a batch. Its arguments are the source, the target, the
 * checkpoint, and {@code log} for a log at a path or {@code apply} for a keyed table.
 */
public final class CopyChangesJob {
  private CopyChangesJob() {}

  public static void main(String[] args) throws Exception {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      Dataset<Row> changes =
          spark
              .readStream()
              .option("readChangeFeed", true)
              .option("startingVersion", 1)
              .option("read.stream.maxFilesPerTrigger", 1)
              .table(args[0]);
      boolean log = args[3].equals("log");
      DataStreamWriter<Row> sink =
          (log
                  ? changes.selectExpr(
                      "k", "v", "_change_type AS kind", "_commit_version AS version")
                  : changes)
              .writeStream()
              .format("paimon")
              .option("checkpointLocation", args[2])
              .trigger(Trigger.AvailableNow());
      (log ? sink.start(args[1]) : sink.toTable(args[1])).awaitTermination();
    }
  }
}
