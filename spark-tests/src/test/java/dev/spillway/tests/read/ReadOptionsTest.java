package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An option of a read does what it says, or the read is refused. */
class ReadOptionsTest {
  private static SqlTable threeCommits(String properties) {
    SqlTable table = SqlTable.keyValue(properties);
    table.insert("(1, 1)", "(2, 2)", "(3, 3)");
    return table;
  }

  @Test
  void aNumberThatNamesATagIsThatTag() throws Exception {
    SqlTable table = threeCommits(ON_READ);
    table.paimon().createTag("20260131", 1);
    table.paimon().createTag("20260201", 2);
    assertThat(
            text(
                table
                    .feed()
                    .option("startingVersion", 20260131)
                    .option("endingVersion", 20260201)
                    .table(table.name)))
        .containsExactly("2,2,insert,2");
    assertThat(
            Subscriber.of(table, "startingVersion", "20260131", "endingVersion", "20260201")
                .drain())
        .containsExactly("+I,2,2");
    // As a version, this end would never come.
    assertThatThrownBy(() -> Subscriber.of(table, "endingVersion", "20260130").drain())
        .hasMessageContaining("neither a version nor a tag");

    table.paimon().createTag("2", 2);
    assertThatThrownBy(() -> table.feed().option("startingVersion", 2).table(table.name))
        .hasMessageContaining("both a tag and a version");
  }

  @Test
  void aMissingTagIsNotReadAsATime() {
    SqlTable automatic = SqlTable.keyValue("'tag.automatic-creation'='process-time'");
    SqlTable byHand = threeCommits(ON_READ);
    byHand.paimon().createTag("2000-12-26", 1);
    for (SqlTable table : List.of(automatic, byHand)) {
      assertThatThrownBy(() -> table.sql("SELECT * FROM paimon_changes('$t', '2000-12-25')"))
          .hasMessageContainingAll("tags", "TIMESTAMP '2000-12-25'");
    }
    for (String time :
        List.of("DATE '2000-12-25'", "TIMESTAMP '2000-12-25'", "'2000-12-25 08:00'")) {
      assertThat(byHand.sql("SELECT * FROM paimon_changes('$t', " + time + ")").count())
          .isEqualTo(3);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'scan.mode'='latest'",
        "'scan.mode'='from-snapshot-full', 'scan.snapshot-id'='1'",
        "'scan.timestamp-millis'='1'"
      })
  void theStartOfAReadWinsOverTheTables(String stored) throws Exception {
    SqlTable table = threeCommits(ON_READ);
    table.sql("ALTER TABLE $t SET TBLPROPERTIES (" + stored + ")");
    assertThat(Subscriber.of(table, "startingVersion", "3").drain()).containsExactly("+I,3,3");
    assertThat(text(table.feed().option("startingVersion", 3).table(table.name)))
        .containsExactly("3,3,insert,3");
    assertThat(text(table.sql("SELECT k FROM paimon_changes('$t', 3)"))).containsExactly("3");
  }

  @Test
  void aBatchTakesNoConsumer() {
    SqlTable table =
        threeCommits(ON_READ + ", 'consumer-id'='job', 'consumer.expiration-time'='1 d'");
    assertThat(table.feed().option("startingVersion", 1).table(table.name).count()).isEqualTo(3);
    for (DataFrameReader read :
        List.of(
            table.feed().option("startingVersion", 1),
            table.spark.read().option("incremental-between", "1,2"))) {
      assertThatThrownBy(() -> read.option("consumer-id", "job").table(table.name))
          .hasMessageContainingAll("'consumer-id'", "tag");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lookup", "input"})
  void aStoredChangelogHasItsKindsByNameAsByPath(String producer) throws Exception {
    SqlTable table = SqlTable.keyValue("'changelog-producer'='" + producer + "'");
    table.insert("(1, 4)");
    table.sql("DELETE FROM $t WHERE k = 1");
    assertThat(
            new Subscriber(
                    () ->
                        table
                            .changelog()
                            .option("scan.snapshot-id", 1)
                            .table(table.name)
                            .select("rowkind", "v"))
                .drain())
        .containsExactlyInAnyOrder("+I,4", "-D,4");
    String hint =
        "WITH ('read.changelog' = 'true', 'incremental-between' = '0," + table.latest() + "')";
    assertThat(text(table.sql("SELECT rowkind, v FROM $t " + hint)))
        .containsExactlyInAnyOrder("+I,4", "-D,4");
  }

  @Test
  void aConsumerIsNeverAheadOfTheCheckpoint() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)");
    String sink = TestSpark.uniqueName("sink");
    DataStreamWriter<Row> writer =
        table
            .changelog()
            .option("consumer-id", "job")
            .table(table.name)
            .writeStream()
            .format("memory")
            .queryName(sink)
            .option("checkpointLocation", TestSpark.localDir().resolve(sink).toString())
            .option("asyncProgressTrackingEnabled", true)
            .option("asyncProgressTrackingCheckpointIntervalMs", 3_600_000);
    StreamingQuery query = writer.start();
    try {
      query.processAllAvailable();
      for (int value = 2; value <= 4; value++) {
        table.insert("(1, " + value + ")");
        query.processAllAvailable();
      }
    } finally {
      query.stop();
    }
    table.expireAllButLatest();

    // Spark has recorded the first batch only, and goes on from there.
    List<String> replayed = new CopyOnWriteArrayList<>();
    writer
        .option("asyncProgressTrackingEnabled", false)
        .foreachBatch(
            (Dataset<Row> batch, Long id) -> {
              replayed.addAll(text(batch));
            })
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
    assertThat(replayed).contains("-U,1,1").endsWith("+U,1,4");
  }

  @Test
  void aQueryThatIsStoppedBetweenTriggersLeavesItsConsumerAtItsLastBatch() throws Exception {
    SqlTable table = threeCommits(ON_READ);
    Subscriber first = Subscriber.of(table, "consumer-id", "job");
    StreamingQuery query = first.start(Trigger.ProcessingTime("30 days"));
    while (query.lastProgress() == null && query.isActive()) {
      Thread.sleep(20);
    }
    query.stop();

    table.insert("(4, 4)");
    assertThat(Subscriber.of(table, "consumer-id", "job").drain()).containsExactly("+I,4,4");
  }
}
