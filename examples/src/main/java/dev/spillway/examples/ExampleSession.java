package dev.spillway.examples;

import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;

/** The session of an example, whose default catalog is a Paimon warehouse in a local directory. */
record ExampleSession(SparkSession spark, Path directory) {
  /** The extensions are not set here: they come from {@code spark-submit}, as for any job. */
  static ExampleSession start(String[] args) {
    if (args.length != 1) {
      throw new IllegalArgumentException(
          "Give one argument: a directory for the example's tables and checkpoints.");
    }
    Path directory = Path.of(args[0]).toAbsolutePath();
    SparkSession spark =
        SparkSession.builder()
            // Paimon's own catalog would do, but for writeStream.toTable.
            .config("spark.sql.catalog.example", "dev.spillway.spark.SpillwayCatalog")
            .config("spark.sql.catalog.example.warehouse", directory.toString())
            .config("spark.sql.shuffle.partitions", "2")
            .getOrCreate();
    spark.sql("USE example.default");
    return new ExampleSession(spark, directory);
  }

  String checkpoints() {
    return directory.resolve("checkpoints").toString();
  }
}
