package dev.spillway.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.Leftovers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A table of {@code (k, v)}, on a file system that {@link Race} can hold. */
final class RacedTable {
  final String name = TestSpark.uniqueName("raced");
  private final SparkSession spark;

  /** Takes options such as {@code "primary-key=k; bucket=2"}. */
  RacedTable(SparkSession spark, String columns, String options) {
    this.spark = spark;
    String properties = options.replace("=", "'='").replace("; ", "','");
    sql("CREATE TABLE $t " + columns + " TBLPROPERTIES ('" + properties + "')");
  }

  static SparkSession session() {
    return FaultyFileSystem.mount(
        TestSpark.spillway(), FaultyFileSystem.class, TestSpark.warehouse());
  }

  Dataset<Row> sql(String statement) {
    SparkSession.setActiveSession(spark);
    return spark.sql(statement.replace("$t", name));
  }

  Runnable job(String statement) {
    return () -> sql(statement);
  }

  /** Appends a query's rows by the table's path. */
  Runnable save(String query) {
    return () ->
        sql(query)
            .write()
            .format("paimon")
            .mode("append")
            .save("faulty:" + table().location().toUri().getPath());
  }

  /** A statement from a session without Spillway. */
  Runnable stockJob(String statement) {
    return () -> TestSpark.stock().sql(statement.replace("$t", name));
  }

  FileStoreTable table() {
    return TestSpark.table(name);
  }

  /** As Paimon's own reader gives them, each as {@code k=v}, sorted. */
  List<String> rows() {
    return rowsOf(table());
  }

  /** Replays the feed from the first snapshot, and compares it with time travel at each one. */
  void assertFeedEqualsTimeTravel() {
    Map<Long, List<Row>> changes =
        sql("SELECT _commit_version, _change_type, k, v FROM paimon_changes('$t', 1)")
            .collectAsList()
            .stream()
            .collect(Collectors.groupingBy(row -> row.getLong(0)));
    FileStoreTable table = table();
    List<String> replica = new ArrayList<>();
    for (long id = 1; id <= table.snapshotManager().latestSnapshotId(); id++) {
      List<String> added = new ArrayList<>();
      for (Row change : changes.getOrDefault(id, List.of())) {
        String row = change.get(2) + "=" + change.get(3);
        if (change.getString(1).matches("insert|update_postimage")) {
          added.add(row);
        } else {
          assertThat(replica.remove(row)).as("%s retracts a row that stood", change).isTrue();
        }
      }
      replica.addAll(added);
      assertThat(replica)
          .as("the feed up to snapshot %d", id)
          .containsExactlyInAnyOrderElementsOf(
              rowsOf(table.copy(Map.of("scan.snapshot-id", Long.toString(id)))));
    }
  }

  void assertNoFileIsLeftOver() throws IOException {
    assertThat(Leftovers.dataFiles(table())).noneMatch(name -> name.startsWith("data-"));
  }

  private static List<String> rowsOf(FileStoreTable table) {
    ReadBuilder read = table.newReadBuilder();
    List<String> rows = new ArrayList<>();
    try {
      read.newRead()
          .createReader(read.newScan().plan())
          .forEachRemaining((InternalRow row) -> rows.add(row.getInt(0) + "=" + row.getInt(1)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows.stream().sorted().toList();
  }
}
