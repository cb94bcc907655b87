package dev.spillway.tests.cluster.jobs;

import dev.spillway.examples.CdcPipeline;
import org.apache.spark.sql.SparkSession;

/** The CDC example over a Kafka topic. It takes the broker, the database and the checkpoints. */
public final class KafkaCdcJob {
  private KafkaCdcJob() {}

  public static void main(String[] args) throws Exception {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      spark.catalog().setCurrentDatabase(args[1]);
      CdcPipeline.catchUp(
          spark
              .readStream()
              .format("kafka")
              .option("kafka.bootstrap.servers", args[0])
              .option("subscribe", "orders")
              .option("startingOffsets", "earliest")
              .option("maxOffsetsPerTrigger", 40)
              .load(),
          args[2]);
    }
  }
}
