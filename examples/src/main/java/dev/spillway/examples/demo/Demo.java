package dev.spillway.examples.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;

/** Runs the demo in a temporary directory. The arguments are those of {@code demo.sh}. */
public final class Demo {
  private static final double TPCH_SCALE = 1;

  private Demo() {}

  public static void main(String[] args) throws IOException {
    if (args.length > 2 || (args.length > 0 && args[0].startsWith("-"))) {
      System.err.println("Usage: demo.sh [PARQUET_PATH [PARTITION_COLUMN]]");
      System.exit(2);
    }
    Path directory = Files.createTempDirectory("spillway-demo");
    int status = 0;
    System.out.println("Starting Spark");
    try (SparkSession spark = startSpark(directory)) {
      switch (args.length) {
        case 0 -> {
          new KeyedDemo(spark, directory).run(TPCH_SCALE);
          new ChangesDemo(spark, directory).run();
          new ViewDemo(spark).run();
        }
        case 1 -> new WriteDemo(spark, directory).loadByHash(args[0]);
        default -> new WriteDemo(spark, directory).load(args[0], args[1]);
      }
    } catch (Exception e) {
      System.err.println("The demo failed: " + e.getMessage());
      status = 1;
    } finally {
      FileUtils.deleteQuietly(directory.toFile());
    }
    System.exit(status);
  }

  private static SparkSession startSpark(Path directory) {
    return SparkSession.builder()
        .master("local[2]")
        .appName("spillway-demo")
        .config(
            "spark.sql.extensions",
            "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions,"
                + "dev.spillway.spark.SpillwayExtensions")
        .config("spark.sql.catalog.paimon", "dev.spillway.spark.SpillwayCatalog")
        .config("spark.sql.catalog.paimon.warehouse", directory.resolve("warehouse").toString())
        .config("spark.sql.defaultCatalog", "paimon")
        .config("spark.sql.warehouse.dir", directory.resolve("spark-warehouse").toString())
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .getOrCreate();
  }
}
