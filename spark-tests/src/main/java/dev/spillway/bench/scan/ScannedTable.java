package dev.spillway.bench.scan;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.Input;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.write.Insert;
import dev.spillway.bench.write.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Row;

/** An append table, whose files every engine reads. */
record ScannedTable(Bench bench, Path path) {
  /** A result as sorted text: whole rows, and the first column, which all engines print alike. */
  record Answer(List<String> rows, List<String> firstColumn) {
    void require(Engine engine, Answer expected) {
      Checksum.require(engine.label() + "'s first column", expected.firstColumn, firstColumn);
      if (engine != Engine.DUCKDB) {
        Checksum.require(engine.label() + "'s rows", expected.rows, rows);
      }
    }
  }

  static ScannedTable load(Bench bench, Input input) throws IOException, SQLException {
    Target target =
        new Target(bench, Engine.SPILLWAY, Insert.of(input.scaled(bench.options().scale())));
    target.write();
    return new ScannedTable(bench, target.path());
  }

  static String labelOf(Engine engine) {
    return engine.isStock() ? "Stock Paimon" : engine.label();
  }

  Answer run(Engine engine, Query query) throws SQLException {
    String files = path.resolve("bucket-0").toString();
    if (engine == Engine.DUCKDB) {
      String source = "read_parquet('" + files.replace("'", "''") + "/*.parquet')";
      return inDuckDb(query.sql().replace("$t", source));
    }
    String source =
        engine == Engine.PARQUET
            ? "parquet.`" + files.replace("`", "``") + "`"
            : "paimon.default." + path.getFileName();
    List<Row> rows = bench.spark(engine).sql(query.sql().replace("$t", source)).collectAsList();
    return new Answer(
        rows.stream().map(Row::toString).sorted().toList(),
        rows.stream().map(row -> String.valueOf(row.get(0))).sorted().toList());
  }

  private static Answer inDuckDb(String sql) throws SQLException {
    List<String> firstColumn = new ArrayList<>();
    try (var connection = DriverManager.getConnection("jdbc:duckdb:");
        var statement = connection.createStatement()) {
      statement.execute("SET threads = 2");
      try (var rows = statement.executeQuery(sql)) {
        while (rows.next()) {
          firstColumn.add(rows.getString(1));
        }
      }
    }
    return new Answer(List.of(), firstColumn.stream().sorted().toList());
  }
}
