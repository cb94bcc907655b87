package dev.spillway.tests.sink;

import dev.spillway.spark.SpillwayCatalog;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.write.TableFiles;
import dev.spillway.tests.write.Twins;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** A session whose tables and checkpoints are all on {@link FaultyFileSystem}. */
final class Lake {
  final SparkSession spark = TestSpark.spillway();
  private final Path directory;
  private int inputFiles;

  Lake(Path directory) {
    this.directory = directory;
    FaultyFileSystem.mount(spark, FaultyFileSystem.class, TestSpark.warehouse());
    spark.conf().set("spark.sql.catalog.lake", SpillwayCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.lake.warehouse", "faulty:" + TestSpark.warehouse());
    spark.conf().set("spark.sql.catalog.lake.cache-enabled", false);
    spark.sql("USE lake.default");
  }

  /** Creates a table, given options such as {@code "primary-key=k; bucket=2"}, and names it. */
  String create(String columns, String options) {
    String name = TestSpark.uniqueName("lake");
    // With few retries, a killed commit gives up at once.
    String all = options.contains("max-retries") ? options : "commit.max-retries=1; " + options;
    String properties = all.replace("=", "'='").replace("; ", "','");
    sql("CREATE TABLE " + name + " " + columns + " TBLPROPERTIES ('" + properties + "')");
    return name;
  }

  Dataset<Row> sql(String statement) {
    SparkSession.setActiveSession(spark);
    return spark.sql(statement);
  }

  /** The table's rows as Paimon alone reads them, sorted. */
  List<String> rows(String table) {
    return query("SELECT * FROM " + table);
  }

  List<String> query(String sql) {
    List<String> rows = Twins.rows(TestSpark.stock(), sql);
    SparkSession.setActiveSession(spark);
    return rows;
  }

  List<Snapshot> snapshots(String table) {
    return TableFiles.snapshots(TestSpark.table(table));
  }

  /** Whether the columnar writer made every live file. */
  boolean isColumnar(String name) {
    FileStoreTable table = TestSpark.table(name);
    return TableFiles.live(table).stream().allMatch(file -> TableFiles.isSpillways(table, file));
  }

  String path(String table) {
    return "faulty:" + TestSpark.table(table).location().toUri().getPath();
  }

  /** Adds a file of JSON lines to what {@link #input} reads. */
  void feed(String... lines) throws IOException {
    Files.write(inputDirectory().resolve(inputFiles++ + ".json"), List.of(lines));
  }

  Dataset<Row> input(String schema) throws IOException {
    return spark.readStream().schema(schema).json(inputDirectory().toString());
  }

  Dataset<Row> changesOf(String table) {
    return spark.readStream().option("readChangeFeed", true).table(table);
  }

  DataStreamWriter<Row> writer(Dataset<Row> stream, String query) {
    return stream
        .writeStream()
        .format("paimon")
        .option("checkpointLocation", "faulty:" + directory.resolve("checkpoint-" + query));
  }

  /** Runs the stream into the table until it has caught up. */
  void pipe(Dataset<Row> stream, String table) throws StreamingQueryException, TimeoutException {
    writer(stream, table).trigger(Trigger.AvailableNow()).toTable(table).awaitTermination();
  }

  private Path inputDirectory() throws IOException {
    return Files.createDirectories(directory.resolve("input"));
  }
}
