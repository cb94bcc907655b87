package dev.spillway.bench.write;

import static java.util.stream.Collectors.joining;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A new, empty table of one engine, ready for one insert. Every engine writes zstd level 1. */
public final class Target {
  private static final Map<String, String> ICEBERG_PROPERTIES =
      Map.of("write.parquet.compression-codec", "zstd", "write.parquet.compression-level", "1");

  private final Bench bench;
  private final Engine engine;
  private final Insert insert;
  private final Dataset<Row> source;
  private final Path path;

  public Target(Bench bench, Engine engine, Insert insert) throws IOException {
    this.bench = bench;
    this.engine = engine;
    this.insert = insert;
    Dataset<Row> scan = insert.input().read(bench, engine);
    // Every row passes, but neither Spark nor Parquet can know that.
    this.source = insert.rowFed() ? scan.where("id + p >= 0") : scan;
    this.path = bench.newTablePath();
    Files.createDirectories(path.getParent());
    create();
  }

  public Path path() {
    return path;
  }

  /** The timed part: from the scan to the commit. */
  public void write() throws SQLException {
    switch (engine) {
      case SPILLWAY, STOCK_V1, STOCK_V2, NO_CHANGELOG, ICEBERG, DELTA ->
          source.write().insertInto(name());
      case PARQUET, COMET ->
          source
              .write()
              .partitionBy(insert.partitionColumns().toArray(String[]::new))
              .parquet(path.toString());
      case DUCKDB -> copyWithDuckDb();
      case SCAN -> source.write().format("noop").mode("append").save();
    }
  }

  /** What the table holds. Stock Paimon reads every Paimon table, whoever wrote it. */
  public Dataset<Row> read() {
    return switch (engine) {
      case SPILLWAY, STOCK_V1, STOCK_V2, NO_CHANGELOG -> bench.spark(Engine.STOCK_V1).table(name());
      case ICEBERG, DELTA -> bench.spark(engine).table(name());
      case PARQUET, COMET, DUCKDB -> bench.spark(engine).read().parquet(path.toString());
      case SCAN -> source;
    };
  }

  /** Checks every value, and that Spillway wrote all of the files or none. */
  void checkAgainst(Checksum input) throws IOException {
    Checksum.require(engine.label() + "'s rows", input, Checksum.of(read()));
    DataFiles files = files();
    Checksum.require(
        engine.label() + "'s files with Spillway's footer",
        engine == Engine.SPILLWAY ? files.count() : 0,
        files.countFromSpillway());
  }

  DataFiles files() throws IOException {
    return DataFiles.under(path);
  }

  private String name() {
    return switch (engine) {
      case ICEBERG -> "iceberg.`default.db`." + path.getFileName();
      case DELTA -> "delta.`" + path + "`";
      default -> "paimon.default." + path.getFileName();
    };
  }

  private void create() {
    if (engine.writesPaimon()) {
      create("paimon", insert.with("file.compression.zstd-level", "1").properties());
    } else if (engine == Engine.ICEBERG) {
      create("iceberg", ICEBERG_PROPERTIES);
    } else if (engine == Engine.DELTA) {
      create("delta", Map.of("delta.enableChangeDataFeed", String.valueOf(isKeyed())));
    }
  }

  private void create(String format, Map<String, String> properties) {
    bench
        .spark(engine)
        .sql(
            "CREATE TABLE %s (%s) USING %s %s TBLPROPERTIES (%s)"
                .formatted(
                    name(),
                    source.schema().toDDL(),
                    format,
                    partitionClause("PARTITIONED BY"),
                    properties.entrySet().stream()
                        .map(entry -> "'" + entry.getKey() + "'='" + entry.getValue() + "'")
                        .collect(joining(", "))));
  }

  private boolean isKeyed() {
    return insert.properties().containsKey("primary-key");
  }

  private String partitionClause(String keyword) {
    return insert.partitionColumns().stream()
        .map(column -> keyword + " (" + column + ")")
        .collect(joining());
  }

  private void copyWithDuckDb() throws SQLException {
    String layout =
        insert.partitionColumns().isEmpty() ? "PER_THREAD_OUTPUT" : partitionClause("PARTITION_BY");
    try (var connection = DriverManager.getConnection("jdbc:duckdb:");
        var statement = connection.createStatement()) {
      statement.execute("SET threads = 2");
      statement.execute(
          "COPY (FROM read_parquet(%s)) TO %s (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, %s)"
              .formatted(
                  literal(insert.input().path(bench) + "/*.parquet"),
                  literal(path.toString()),
                  layout));
    }
  }

  private static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
