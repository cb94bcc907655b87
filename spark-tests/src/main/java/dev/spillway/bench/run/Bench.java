package dev.spillway.bench.run;

import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.Function1;
import scala.runtime.BoxedUnit;

/**
 * One Spark context and one scratch directory. Each engine has a session of its own, so that none
 * pays for another's rules.
 */
public final class Bench implements AutoCloseable {
  private static final String PAIMON =
      "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions";

  private final Options options;
  private final Path scratch;
  private final SparkContext context;
  private final Meter meter;
  private final Map<Engine, SparkSession> sessions = new EnumMap<>(Engine.class);
  private int names;

  public Bench(Options options) throws IOException {
    this(options, Files.createTempDirectory("spillway-benchmark"));
  }

  public Bench(Options options, Path scratch) {
    this.options = options;
    this.scratch = scratch;
    this.context = new SparkContext(sparkConf());
    this.meter = new Meter(context);
  }

  public Options options() {
    return options;
  }

  public Meter meter() {
    return meter;
  }

  /** The engine's session, made the active one: Paimon and Delta read their settings from that. */
  public SparkSession spark(Engine engine) {
    SparkSession session = sessions.computeIfAbsent(engine, this::newSession);
    SparkSession.setActiveSession(session);
    return session;
  }

  /** An unused directory. Its last name is also a table's name in the catalog {@code paimon}. */
  public Path newTablePath() {
    return tables().resolve("t" + ++names);
  }

  /** A copy of a table. No cache has seen its files, so it is read as a new application would. */
  public Path copyOf(Path table) throws IOException {
    Path copy = newTablePath();
    FileUtils.copyDirectory(table.toFile(), copy.toFile());
    return copy;
  }

  public void drop(Path table) throws IOException {
    FileUtils.deleteDirectory(table.toFile());
  }

  public void dropTables() throws IOException {
    drop(tables());
    Files.createDirectories(tables());
  }

  /** A workload's result, stamped with this machine and these options. */
  public Result result(
      Workload workload, String description, List<Measurement> measured, List<Limit> limits) {
    String setting =
        String.format(
            Locale.ROOT,
            "%d cores, %s %s, Java %s, Spark %s, scale %s",
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            System.getProperty("java.version"),
            context.version(),
            options.scale());
    return new Result(workload.name(), description, setting, measured, limits);
  }

  @Override
  public void close() throws IOException {
    context.stop();
    drop(scratch);
  }

  private Path tables() {
    return scratch.resolve("warehouse/default.db");
  }

  private SparkConf sparkConf() {
    String warehouse = scratch.resolve("warehouse").toString();
    var conf =
        new SparkConf()
            .setMaster("local[2]")
            .setAppName("spillway-benchmark")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.driver.bindAddress", "127.0.0.1")
            .set("spark.ui.enabled", "false")
            .set("spark.local.dir", scratch.resolve("local").toString())
            .set("spark.sql.warehouse.dir", scratch.resolve("spark-warehouse").toString())
            .set("spark.sql.shuffle.partitions", "2")
            // Inputs are two files, and so two tasks at any size.
            .set("spark.sql.files.maxPartitionBytes", "8g")
            .set("spark.sql.session.timeZone", "UTC")
            .set("spark.sql.legacy.allowHashOnMapType", "true")
            .set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
            .set("spark.sql.parquet.compression.codec", "zstd")
            .set("spark.hadoop.parquet.compression.codec.zstd.level", "1")
            .set("spark.sql.catalog.paimon", "org.apache.paimon.spark.SparkCatalog")
            .set("spark.sql.catalog.paimon.warehouse", warehouse)
            .set("spark.sql.catalog.iceberg", "org.apache.iceberg.spark.SparkCatalog")
            .set("spark.sql.catalog.iceberg.type", "hadoop")
            .set("spark.sql.catalog.iceberg.warehouse", warehouse);
    options.conf().forEach(conf::set);
    return conf;
  }

  private SparkSession newSession(Engine engine) {
    return switch (engine) {
      case SPILLWAY ->
          newSession(
              Map.of("spark.spillway.write.strict", "true"),
              PAIMON,
              "dev.spillway.spark.SpillwayExtensions");
      case STOCK_V1, NO_CHANGELOG ->
          newSession(Map.of("spark.paimon.write.use-v2-write", "false"), PAIMON);
      case STOCK_V2 -> newSession(Map.of("spark.paimon.write.use-v2-write", "true"), PAIMON);
      case ICEBERG ->
          newSession(Map.of(), "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions");
      case DELTA ->
          newSession(
              Map.of(
                  "spark.sql.catalog.spark_catalog",
                  "org.apache.spark.sql.delta.catalog.DeltaCatalog",
                  // The default of 50 tasks for each read of the log suits a cluster.
                  "spark.databricks.delta.snapshotPartitions",
                  "2"),
              "io.delta.sql.DeltaSparkSessionExtension");
      case COMET ->
          newSession(
              Map.of(
                  "spark.comet.exec.onHeap.enabled",
                  "true",
                  "spark.comet.exec.shuffle.enabled",
                  "false",
                  "spark.comet.parquet.write.enabled",
                  "true",
                  "spark.comet.operator.DataWritingCommandExec.allowIncompatible",
                  "true",
                  "spark.comet.operator.WriteFilesExec.allowIncompatible",
                  "true"),
              "org.apache.comet.CometSparkSessionExtensions");
      case PARQUET, DUCKDB, SCAN -> newSession(Map.of());
    };
  }

  @SuppressWarnings("unchecked")
  private SparkSession newSession(Map<String, String> settings, String... extensions) {
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    var builder = org.apache.spark.sql.classic.SparkSession.builder().sparkContext(context);
    builder.config("spark.sql.extensions", String.join(",", extensions));
    settings.forEach(builder::config);
    for (String extension : extensions) {
      try {
        Object instance = Class.forName(extension).getConstructor().newInstance();
        builder.withExtensions((Function1<SparkSessionExtensions, BoxedUnit>) instance);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(extension + " is missing: start with benchmark.sh.", e);
      }
    }
    return builder.getOrCreate();
  }
}
