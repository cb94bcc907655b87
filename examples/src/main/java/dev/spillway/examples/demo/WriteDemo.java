package dev.spillway.examples.demo;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Loads one Parquet source with both of stock Paimon's writers and with Spillway, and compares. */
public final class WriteDemo {
  private static final String WRITE_BUFFER = "64mb";
  private static final int HASH_PARTITIONS = 64;

  private record Writer(String label, String table, boolean spillway, boolean paimonV2) {}

  private record Run(Writer writer, double seconds, long spilledBytes) {}

  private static final Writer STOCK_V1 = new Writer("Paimon alone, V1", "stock_v1", false, false);
  private static final Writer STOCK_V2 = new Writer("Paimon alone, V2", "stock_v2", false, true);
  private static final Writer SPILLWAY = new Writer("Spillway", "spillway", true, false);

  private final SparkSession spark;
  private final String staging;

  /** The session's default catalog must be Paimon's. */
  public WriteDemo(SparkSession spark, Path directory) {
    this.spark = spark;
    this.staging = directory.resolve("source").toString();
    spark.conf().set("spark.sql.legacy.allowHashOnMapType", true);
  }

  /** For data with no column to partition by. */
  public void loadByHash(String path) throws AnalysisException, TimeoutException {
    System.out.println("Adding a column of " + HASH_PARTITIONS + " hash values to partition by");
    spark
        .read()
        .parquet(path)
        .withColumn("demo_partition", expr("pmod(hash(*), " + HASH_PARTITIONS + ")"))
        .write()
        .parquet(staging);
    load(staging, "demo_partition");
  }

  public void load(String path, String partitionColumn) throws AnalysisException, TimeoutException {
    Dataset<Row> source = spark.read().parquet(path);
    if (!Arrays.asList(source.columns()).contains(partitionColumn)) {
      throw new IllegalArgumentException(
          "%s has no column '%s' to partition by. Choose one of %s."
              .formatted(path, partitionColumn, Arrays.toString(source.columns())));
    }
    System.out.printf(
        Locale.ROOT,
        "%nWriting %,d rows into %,d partitions, with a %s write buffer%n",
        source.count(),
        source.select(quoted(partitionColumn)).distinct().count(),
        WRITE_BUFFER);
    for (Writer writer : List.of(STOCK_V1, STOCK_V2, SPILLWAY)) {
      System.out.println("   warming up " + writer.label());
      write(writer, source, partitionColumn);
    }
    Run v1 = report(write(STOCK_V1, source, partitionColumn));
    Run v2 = report(write(STOCK_V2, source, partitionColumn));
    Run ours = report(write(SPILLWAY, source, partitionColumn));
    Run stock = v1.seconds() < v2.seconds() ? v1 : v2;

    Checksums.requireEqual(spark, stock.writer().table(), SPILLWAY.table());
    System.out.printf(
        Locale.ROOT,
        "   The rows are equal. Spillway ran at %.1f times the speed of Paimon's faster writer,"
            + " and spilled %,d bytes.%n",
        stock.seconds() / ours.seconds(),
        ours.spilledBytes());
  }

  private Run write(Writer writer, Dataset<Row> source, String partitionColumn)
      throws AnalysisException, TimeoutException {
    spark.conf().set("spark.spillway.write.enabled", writer.spillway());
    spark.conf().set("spark.paimon.write.use-v2-write", writer.paimonV2());
    spark.sql("DROP TABLE IF EXISTS " + writer.table());
    source
        .limit(0)
        .writeTo(writer.table())
        .using("paimon")
        .partitionedBy(col(quoted(partitionColumn)))
        .tableProperty("write-buffer-size", WRITE_BUFFER)
        .create();

    var spills = new SpillCounter();
    spark.sparkContext().addSparkListener(spills);
    // Never time a silent fallback to stock Paimon under Spillway's name.
    spark.conf().set("spark.spillway.write.strict", writer.spillway());
    long start = System.nanoTime();
    source.writeTo(writer.table()).append();
    double seconds = (System.nanoTime() - start) / 1e9;
    spark.conf().unset("spark.spillway.write.strict");
    spark.sparkContext().listenerBus().waitUntilEmpty();
    spark.sparkContext().removeSparkListener(spills);
    return new Run(writer, seconds, spills.bytes.get());
  }

  private static Run report(Run run) {
    System.out.printf(Locale.ROOT, "   %-18s %6.1f s%n", run.writer().label(), run.seconds());
    return run;
  }

  private static String quoted(String column) {
    return "`" + column.replace("`", "``") + "`";
  }

  private static final class SpillCounter extends SparkListener {
    private final AtomicLong bytes = new AtomicLong();

    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
      if (task.taskMetrics() != null) {
        bytes.addAndGet(task.taskMetrics().diskBytesSpilled());
      }
    }
  }
}
