package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.tests.TestSpark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.streaming.StreamingQueryWrapper;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;

class ChangeStreamTest {
  @Test
  void anUpdateGivesBothImagesWithoutAChangelogFile() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    Subscriber subscriber = Subscriber.of(table);
    assertThat(subscriber.drain()).isEmpty();
    table.insert("(1, 4)");
    assertThat(subscriber.drain()).containsExactly("+I,1,4");
    table.insert("(1, 5)");
    assertThat(subscriber.drain()).containsExactly("-U,1,4", "+U,1,5");

    try (Stream<Path> files = Files.walk(Path.of(table.paimon().location().toUri().getPath()))) {
      assertThat(files.map(file -> file.getFileName().toString()))
          .anyMatch(name -> name.startsWith("data-"))
          .noneMatch(name -> name.startsWith("changelog-"));
    }
  }

  @Test
  void everySpellingReadsTheSameChanges() throws Exception {
    SqlTable table = SqlTable.keyValue("'changelog-producer'='none'");
    table.insert("(1, 4), (2, 2)", "(1, 5)");
    table.sql("DELETE FROM $t WHERE k = 2");
    Supplier<DataStreamReader> onRead =
        () ->
            table
                .readStream()
                .option("Changelog-Producer", " ON-READ ")
                .option("scan.snapshot-id", 2);
    List<String> changes = List.of("-U,1,4", "+U,1,5", "-D,2,2");

    assertThat(drain(onRead.get().option("READ.changelog", " true").load(table.path())))
        .isEqualTo(changes);
    assertThat(drain(onRead.get().option("read.changelog", true).table(table.name)))
        .isEqualTo(changes);
    assertThat(drain(onRead.get().table("`" + table.name + "$audit_log`"))).isEqualTo(changes);
    assertThat(drain(onRead.get().table(table.name))).containsExactly("1,5");
    assertThat(drain(table.readStream().option("readChangeFeed", true).table(table.name)))
        .containsExactly("1,5,insert,3");
    assertThat(
            drain(
                table
                    .readStream()
                    .option("readChangeFeed", true)
                    .option("startingVersion", 2)
                    .load(table.path())))
        .containsExactly("1,4,update_preimage,2", "1,5,update_postimage,2", "2,2,delete,3");
  }

  @Test
  void withoutEitherKeyTheStreamIsStocksAndHasTheSameSchema() {
    SqlTable table = SqlTable.keyValue("'changelog-producer'='none'");
    Dataset<Row> stock = table.changelog().load(table.path());
    Dataset<Row> ours =
        table.changelog().option("changelog-producer.on-read", true).load(table.path());

    assertThat(Subscriber.isSpillway(stock)).isFalse();
    assertThat(Subscriber.isSpillway(ours)).isTrue();
    assertThat(ours.schema()).isEqualTo(stock.schema());
  }

  @Test
  void overwritesAndPartitionDeletesAreReported() throws Exception {
    SqlTable table =
        SqlTable.create(
            "(p INT, k INT, v INT) PARTITIONED BY (p)",
            "'primary-key'='p,k', 'bucket'='2', " + ON_READ);
    table.insert("(1, 1, 1), (1, 2, 2), (1, 3, 3), (1, 4, 4), (2, 1, 1), (3, 1, 1)");
    Subscriber subscriber = Subscriber.of(table, "scan.mode", "latest");
    StreamingQuery query = subscriber.start(Trigger.ProcessingTime(0));
    try {
      assertThat(subscriber.await(query)).isEmpty();
      table.sql("INSERT OVERWRITE $t PARTITION (p = 1) VALUES (1, 1), (2, 2), (3, 30)");
      assertThat(subscriber.await(query))
          .containsExactlyInAnyOrder("-U,1,3,3", "+U,1,3,30", "-D,1,4,4");
      table.sql("DELETE FROM $t WHERE p = 2");
      assertThat(subscriber.await(query)).containsExactly("-D,2,1,1");
      table.sql("ALTER TABLE $t DROP PARTITION (p = 3)");
      assertThat(subscriber.await(query)).containsExactly("-D,3,1,1");
      table.sql("TRUNCATE TABLE $t");
      assertThat(subscriber.await(query))
          .containsExactlyInAnyOrder("-D,1,1,1", "-D,1,2,2", "-D,1,3,30");
    } finally {
      query.stop();
    }
  }

  @Test
  void limitsCutTheInitialReadButNeverACommit() throws Exception {
    SqlTable table =
        SqlTable.create("(k INT, v INT)", "'primary-key'='k', 'bucket'='3', " + ON_READ);
    table.sql("INSERT INTO $t SELECT id, 0 FROM range(30)");
    Subscriber subscriber = Subscriber.of(table, "read.stream.maxFilesPerTrigger", "1");
    List<List<String>> initial = subscriber.drainBatches();
    assertThat(initial).hasSize(3);
    assertThat(initial.stream().flatMap(List::stream)).hasSize(30).doesNotHaveDuplicates();

    table.sql("UPDATE $t SET v = 1", "UPDATE $t SET v = 2");
    assertThat(subscriber.drainBatches()).extracting(List::size).containsExactly(60, 60);
  }

  @Test
  void aReplayedBatchGivesTheSameRows() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)");
    Subscriber subscriber = Subscriber.of(table);
    assertThat(subscriber.drain()).containsExactly("+I,1,1");

    subscriber.forgetLastCommit();
    table.insert("(1, 2)");
    assertThat(subscriber.drainBatches())
        .containsExactly(List.of("+I,1,1"), List.of("-U,1,1", "+U,1,2"));

    subscriber.forgetLastCommit();
    table.sql("CALL sys.compact(table => '$t')");
    assertThat(subscriber.drain()).containsExactly("-U,1,1", "+U,1,2");
  }

  @Test
  void aConsumerIdLeavesNoGapWhateverExpires() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1), (2, 2)");
    Subscriber subscriber = Subscriber.of(table, "consumer-id", "job");
    assertThat(subscriber.drain()).hasSize(2);

    table.sql("INSERT OVERWRITE $t VALUES (1, 10)", "INSERT INTO $t VALUES (3, 3)");
    table.sql("CALL sys.compact(table => '$t')");
    table.expireAllButLatest();
    assertThat(subscriber.drain()).containsExactly("-U,1,1", "+U,1,10", "-D,2,2", "+I,3,3");
    assertThat(table.paimon().consumerManager().consumers())
        .isEqualTo(Map.of("job", table.latest() + 1, "job-base", table.latest()));
  }

  @Test
  void aConsumerThatHasCaughtUpKeepsNoErasedRow() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1), (2, 2)");
    Subscriber subscriber = Subscriber.of(table, "consumer-id", "job");
    assertThat(subscriber.drain()).hasSize(2);
    table.sql("DELETE FROM $t WHERE k = 2", "CALL sys.compact(table => '$t')");
    assertThat(subscriber.drain()).containsExactly("-D,2,2");

    table.expireAllButLatest();
    assertThat(table.paimon().snapshotManager().earliestSnapshotId()).isEqualTo(table.latest());
    table.insert("(1, 5)");
    assertThat(subscriber.drain()).containsExactly("-U,1,1", "+U,1,5");
  }

  @Test
  void expiryStopsTheQueryOnlyWhereItLeavesAGap() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)", "(1, 2)");
    Subscriber subscriber = Subscriber.of(table, "scan.snapshot-id", "1");
    assertThat(subscriber.drain()).hasSize(3);

    table.insert("(1, 3)");
    table.expireAllButLatest();
    assertThat(subscriber.drain()).containsExactly("-U,1,2", "+U,1,3");

    table.insert("(1, 4)", "(1, 5)");
    table.expireAllButLatest();
    assertThatThrownBy(subscriber::drain)
        .hasMessageContaining("snapshots 4 to " + table.latest() + " are needed")
        .hasMessageContaining("the table has versions " + table.latest())
        .hasMessageContaining("consumer-id");
  }

  @Test
  void aRollbackStopsTheQueryEvenIfTheIdsAreReused() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)", "(1, 2)");
    Subscriber subscriber = Subscriber.of(table);
    assertThat(subscriber.drain()).containsExactly("+I,1,2");

    table.paimon().rollbackTo(1);
    table.insert("(1, 7)", "(1, 8)");
    assertThatThrownBy(subscriber::drain).hasMessageContaining("rollback");
  }

  @Test
  void columnsMayChangeUnderAQuery() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)");
    Subscriber subscriber = Subscriber.of(table);
    StreamingQuery query = subscriber.start(Trigger.ProcessingTime(0));
    try {
      assertThat(subscriber.await(query)).containsExactly("+I,1,1");
      table.sql("ALTER TABLE $t ADD COLUMN note STRING", "ALTER TABLE $t RENAME COLUMN v TO w");
      table.insert("(1, 2, 'a')");
      assertThat(subscriber.await(query)).containsExactly("-U,1,1", "+U,1,2");
      table.sql("ALTER TABLE $t ALTER COLUMN w TYPE BIGINT");
      table.insert("(1, 5000000000, 'b')");
      assertThatThrownBy(() -> subscriber.await(query)).hasMessageContaining("restart the query");
    } finally {
      query.stop();
    }
    assertThat(subscriber.drain()).containsExactly("-U,1,2,a", "+U,1,5000000000,b");
  }

  @Test
  void aLookupJobMovesOverWithItsCheckpoint() throws Exception {
    SqlTable table = SqlTable.keyValue("'changelog-producer'='lookup'");
    table.insert("(1, 1)");
    Subscriber subscriber = new Subscriber(() -> table.changelog().load(table.path()));
    assertThat(subscriber.drain()).containsExactly("+I,1,1");
    table.insert("(1, 2)");
    assertThat(subscriber.drain()).containsExactly("-U,1,1", "+U,1,2");

    table.insert("(1, 3)");
    table.sql("ALTER TABLE $t SET TBLPROPERTIES (" + ON_READ + ")");
    table.insert("(1, 4)");
    subscriber.switchTo(Subscriber.of(table));
    assertThat(subscriber.drain()).containsExactly("-U,1,2", "+U,1,3", "-U,1,3", "+U,1,4");
  }

  @Test
  void progressAndMetricsShowTheLagAndTheCache() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)", "(1, 2)", "(1, 3)");
    StreamingQuery query =
        table
            .changelog()
            .option("scan.snapshot-id", 2)
            .option("maxRowsPerTrigger", 1)
            .load(table.path())
            .writeStream()
            .format("noop")
            .option("checkpointLocation", TestSpark.localDir().resolve(table.name).toString())
            .trigger(Trigger.AvailableNow())
            .start();
    query.awaitTermination();

    assertThat(query.recentProgress())
        .extracting(progress -> progress.sources()[0].metrics().get("snapshotsBehind"))
        .containsExactly("1", "0");
    var first = query.recentProgress()[0].sources()[0];
    long lastFile =
        table
            .sql("SELECT * FROM `$t$files` ORDER BY max_sequence_number DESC")
            .first()
            .getAs("file_size_in_bytes");
    assertThat(first.metrics())
        .containsEntry("rowsBehind", "1")
        .containsEntry("bytesBehind", Long.toString(lastFile))
        .containsKey("secondsBehind");
    assertThat(first.endOffset()).contains("\"snapshot\":2");
    assertThat(first.latestOffset()).contains("\"snapshot\":3");
    var metrics =
        ((StreamingQueryWrapper) query)
            .streamingQuery()
            .lastExecution()
            .executedPlan()
            .collectLeaves()
            .head()
            .metrics();
    assertThat(metrics.apply("lookupCacheHits").value()).isEqualTo(1);
    assertThat(metrics.apply("lookupCacheMisses").value()).isZero();
    assertThat(metrics.contains("lookupCacheEvictions")).isTrue();
    assertThat(metrics.apply("historicalBytesRead").value()).isZero();
  }

  @Test
  void theEndOfAQueryFreesItsState() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    table.insert("(1, 1)");
    LookupCache.Usage before = LookupCache.shared().usage();
    Subscriber subscriber = Subscriber.of(table);
    StreamingQuery query = subscriber.start(Trigger.ProcessingTime(0));
    try {
      subscriber.await(query);
      table.insert("(1, 2)");
      subscriber.await(query);
      assertThat(LookupCache.shared().usage().files()).isEqualTo(before.files() + 2);
    } finally {
      query.stop();
    }
    assertThat(LookupCache.shared().usage()).isEqualTo(before);
  }

  private static List<String> drain(Dataset<Row> stream) throws Exception {
    assertThat(Subscriber.isSpillway(stream)).isTrue();
    return new Subscriber(() -> stream).drain();
  }
}
