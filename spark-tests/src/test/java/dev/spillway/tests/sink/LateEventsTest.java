package dev.spillway.tests.sink;

import static dev.spillway.tests.sink.Shop.saving;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.examples.CdcPipeline;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.FaultyFileSystem.Operation;
import dev.spillway.tests.write.TableFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user's own version orders a key's events across batches. */
class LateEventsTest {
  private static final String EVENT = "k INT, v INT, _change_type STRING, _commit_version BIGINT";

  private Lake lake;
  private String table;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
    table = lake.create("(k INT, v INT)", "primary-key=k; bucket=2");
  }

  @AfterEach
  void heal() {
    FaultyFileSystem.heal();
  }

  @Test
  void anOldEventLosesAfterARestartACompactionAndADelete() throws Exception {
    lake.feed(event(1, "insert", 10), event(2, "insert", 5), event(2, "delete", 11));
    lake.pipe(lake.input(EVENT), table);
    lake.sql("CALL sys.compact(table => '" + table + "')");
    Shop.keepOneSnapshot(table);
    lake.feed(event(1, "insert", 7), event(2, "insert", 8), event(3, "insert", 9));
    lake.pipe(lake.input(EVENT), table);
    assertThat(lake.rows(table)).containsExactly("[1, 10]", "[3, 9]");

    save("(3, 'delete', 6), (4, 'insert', 1)");
    assertThat(lake.rows(table)).containsExactly("[1, 10]", "[3, 9]", "[4, 1]");
  }

  @Test
  void onlyEventsThatAreInTheTableOutdateOthers() {
    save("(1, 'insert', 5), (9, 'insert', 50)");
    save("(1, 'insert', 20)");
    TestSpark.table(table).rollbackTo(1);
    try (Kill kill = Kill.at(new Kill.Point(Operation.RENAME, Kill.SNAPSHOT))) {
      assertThatThrownBy(() -> save("(1, 'insert', 30)")).isNotNull();
      assertThat(kill.happened()).isTrue();
    }
    save("(1, 'insert', 10)");
    assertThat(lake.rows(table)).containsExactly("[1, 10]", "[9, 50]");

    Kill.overtake(new Kill.Point(Operation.CLOSE, "/index-"), () -> save("(1, 'insert', 70)"));
    save("(1, 'insert', 60)");
    assertThat(lake.rows(table)).containsExactly("[1, 70]", "[9, 50]");
  }

  @Test
  void eventsInOrderReadNothingAndOneBeyondTheRetentionStops() throws Exception {
    save("(1, 'insert', 10)");
    Path events = TableFiles.directory(TestSpark.table(table)).resolve("spillway/events");
    try (Stream<Path> hours = Files.list(events)) {
      Files.move(hours.findAny().orElseThrow(), events.resolve("1"));
    }
    save("(2, 'insert', 20)");
    assertThat(events.resolve("1")).doesNotExist();
    save("(2, 'insert', 15)");
    assertThatThrownBy(() -> save("(1, 'insert', 7)"))
        .hasStackTraceContaining("_commit_version > 10");
    assertThat(lake.rows(table)).containsExactly("[1, 10]", "[2, 20]");
    saving(events("(1, 'insert', 7), (3, 'insert', 12)").where("_commit_version > 10"))
        .save(lake.path(table));
    assertThat(lake.rows(table)).containsExactly("[1, 10]", "[2, 20]", "[3, 12]");
  }

  @Test
  void theDebeziumExampleSurvivesRedeliveredAndReorderedEvents(@TempDir Path directory)
      throws Exception {
    String database = TestSpark.uniqueName("cdc");
    lake.sql("CREATE DATABASE " + database);
    lake.sql("USE lake." + database);
    CdcPipeline.createTables(lake.spark);
    var random = new Random(1);
    List<String> log = new ArrayList<>();
    Map<Integer, String> expected = new TreeMap<>();
    for (int lsn = 1; lsn <= 40; lsn++) {
      int id = random.nextInt(8);
      boolean deletes = random.nextInt(3) == 0;
      log.add(
          "{\"op\":\"%s\",\"%s\":{\"id\":%d,\"region\":\"r\",\"amount\":%d},\"source\":{\"lsn\":%4$d}}"
              .formatted(deletes ? "d" : "u", deletes ? "before" : "after", id, lsn));
      expected.put(id, deletes ? "" : id + " r " + lsn);
    }
    Collections.shuffle(log, random);
    Path inbox = Files.createDirectory(directory.resolve("events"));
    for (int file = 0; file < 3; file++) {
      Files.write(inbox.resolve(file + ".json"), log.subList(file * 10, file * 10 + 20));
    }
    Dataset<Row> events =
        lake.spark.readStream().option("maxFilesPerTrigger", 1).text(inbox.toString());
    CdcPipeline.catchUp(events, directory.resolve("checkpoints").toString());

    assertThat(lake.sql("SELECT * FROM orders ORDER BY id").collectAsList())
        .extracting(row -> row.mkString(" "))
        .isEqualTo(expected.values().stream().filter(row -> !row.isEmpty()).toList());
  }

  private void save(String events) {
    saving(events(events)).save(lake.path(table));
  }

  private Dataset<Row> events(String events) {
    String query =
        "SELECT *, _commit_version AS v FROM VALUES %s AS t(k, _change_type, _commit_version)";
    return lake.sql(query.formatted(events));
  }

  private static String event(int key, String kind, int version) {
    return "{\"k\":%d,\"v\":%d,\"_change_type\":\"%s\",\"_commit_version\":%d}"
        .formatted(key, version, kind, version);
  }
}
