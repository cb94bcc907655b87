package dev.spillway.tests.sink;

import static dev.spillway.tests.sink.Shop.ORDER;
import static dev.spillway.tests.sink.Shop.keepOneSnapshot;
import static dev.spillway.tests.sink.Shop.saving;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.ResyncRequiredException;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.FaultyFileSystem.Operation;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pipeline goes on from the version that its target holds, whatever its checkpoint says. */
class TargetVersionTest {
  private Lake lake;
  private Shop shop;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
    shop = new Shop(lake);
  }

  @Test
  void aConsumerDoesNotSayWhereSumsWithoutARecordStand() throws Exception {
    String sums = shop.sums();
    shop.sql("INSERT INTO %s VALUES (4, 10, 1)");
    // As a stream leaves them whose consumer is one batch behind.
    lake.spark.conf().set("spark.paimon.commit.user-prefix", "spillway-v1-earlier");
    lake.sql("INSERT INTO " + sums + " SELECT customer, amount FROM " + shop.orders);
    lake.spark.conf().unset("spark.paimon.commit.user-prefix");
    lake.sql("CALL sys.reset_consumer('" + shop.orders + "', 'sums', 2L)");
    Dataset<Row> resumed =
        amounts(
            lake.spark
                .readStream()
                .option("readChangeFeed", true)
                .option("consumer-id", "sums")
                .table(shop.orders));

    assertThatThrownBy(() -> shop.run(resumed, sums, "new")).hasMessageContaining("a batch behind");
    shop.run(resumed, sums, "new", "resync=true");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());
  }

  @Test
  void aNewCheckpointGoesOnFromTheTarget() throws Exception {
    String sums = shop.sums();
    shop.run(amounts(shop.feed()), sums, "first");
    shop.sql("DELETE FROM %s WHERE id = 2");
    lake.sql("CALL sys.compact(table => '" + sums + "')");
    keepOneSnapshot(sums);
    Dataset<Row> pinned =
        lake.spark
            .readStream()
            .option("readChangeFeed", true)
            .option("consumer-id", "c")
            .table(shop.orders);
    shop.run(amounts(pinned), sums, "second");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());

    shop.sql("INSERT INTO %s VALUES (4, 20, 1)");
    shop.run(amounts(shop.feed()), sums, "first");
    shop.run(amounts(pinned), sums, "third");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());

    String row = "default.%s default.%s 3 ".formatted(sums, shop.orders);
    assertThat(status(sums)).containsExactly(row + "0 true");
    shop.sql("DELETE FROM %s WHERE id = 4");
    assertThat(status(sums)).containsExactly(row + "1 true");
    TestSpark.table(shop.orders).rollbackTo(1);
    assertThat(status(sums)).containsExactly(row + "null null");
  }

  @Test
  void anExpiredVersionNeedsAResyncWhoseFollowersSeeOnlyTheDifference() throws Exception {
    String replica = shop.replica();
    shop.run(shop.feed(), replica, "first");
    shop.sql("DELETE FROM %s WHERE id = 2", "INSERT INTO %s VALUES (4, 40, 1)");
    keepOneSnapshot(shop.orders);
    needsResync(() -> shop.run(shop.feed(), replica, "first"));
    needsResync(() -> shop.run(shop.feed(), replica, "second"));

    Dataset<Row> paced =
        lake.spark
            .readStream()
            .option("readChangeFeed", true)
            .option("startingVersion", 1)
            .option("maxRowsPerTrigger", 1)
            .table(shop.orders);
    shop.run(paced, replica, "first", "resync=true");
    shop.run(paced, replica, "first", "resync=true");
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));
    assertThat(lake.snapshots(replica)).hasSize(2);
    assertThat(
            lake.sql("SELECT _change_type, id FROM paimon_changes('" + replica + "', 2)")
                .collectAsList())
        .extracting(row -> row.mkString(" "))
        .containsExactlyInAnyOrder("delete 2", "insert 4");
  }

  @Test
  void aTargetThatWasRolledBackCatchesUpAndANewOneNeedsAResync() throws Exception {
    String replica = shop.replica();
    shop.run(shop.feed(), replica, "");
    shop.sql("INSERT INTO %s VALUES (4, 40, 1)");
    shop.run(shop.feed(), replica, "");
    TestSpark.table(replica).rollbackTo(1);
    shop.run(shop.feed(), replica, "");
    assertThat(lake.rows(replica)).hasSize(4);

    lake.sql("DROP TABLE " + replica);
    lake.sql("CREATE TABLE " + replica + " " + ORDER + " TBLPROPERTIES ('primary-key'='id')");
    shop.sql("INSERT INTO %s VALUES (4, 40, 2)");
    needsResync(() -> shop.run(shop.feed(), replica, ""));
    shop.run(shop.feed(), replica, "", "resync=true");
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));

    TestSpark.table(shop.orders).rollbackTo(1);
    needsResync(() -> shop.run(shop.feed(), replica, ""));
    shop.run(shop.feed(), replica, "", "resync=true");
    assertThat(lake.rows(replica)).hasSize(3);
  }

  @Test
  void aRollbackIsNoticedAfterItsSnapshotsHaveExpired() throws Exception {
    String replica = shop.replica();
    shop.run(shop.feed(), replica, "");
    shop.sql("INSERT INTO %s VALUES (4, 40, 1)");
    shop.run(shop.feed(), replica, "");
    TestSpark.table(replica).rollbackTo(1);
    for (int commit = 0; commit < 2; commit++) {
      lake.sql("INSERT INTO " + replica + " VALUES (1, 10, 100)");
    }
    Shop.forgetThePast(replica);

    needsResync(() -> shop.run(shop.feed(), replica, ""));
    shop.run(shop.feed(), replica, "", "resync=true");
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));
  }

  @Test
  void aRunningQueryNoticesARollback() throws Exception {
    String replica = shop.replica();
    StreamingQuery running = lake.writer(shop.feed(), replica).toTable(replica);
    running.processAllAvailable();
    lake.sql("TRUNCATE TABLE " + replica);
    shop.sql("INSERT INTO %s VALUES (4, 40, 1)");
    needsResync(() -> running.awaitTermination(20_000));
    shop.run(shop.feed(), replica, "new");
    assertThat(lake.rows(replica)).hasSize(4);
  }

  @Test
  void anotherQueryOverTheSameSourceIsNotTakenForThisOne() throws Exception {
    String sums = shop.sums();
    shop.run(amounts(shop.feed().where("id = 1")), sums, "one");
    Dataset<Row> rest = amounts(shop.feed().where("id > 1"));
    needsResync(() -> shop.run(rest, sums, "rest"));
    shop.run(rest, sums, "rest", "checkQuery=false");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());
    assertThatThrownBy(() -> shop.run(rest, sums, "rest", "resync=true"))
        .hasMessageContainingAll("also feed", "truncate it");

    lake.sql("TRUNCATE TABLE " + sums);
    shop.run(amounts(shop.feed().where("id = 1")), sums, "one again");
    shop.run(rest, sums, "rest again", "checkQuery=false");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());
    assertThat(lake.sql("SELECT * FROM spillway_status('%s')".formatted(sums)).count())
        .isEqualTo(2);
  }

  @Test
  void aQueryWithStateIsRebuiltFromANewCheckpoint() throws Exception {
    String totals = lake.create("(customer INT, amount BIGINT)", "primary-key=customer; bucket=1");
    Dataset<Row> grouped =
        shop.feed()
            .groupBy("customer")
            .agg(functions.expr("sum(if(_change_type = 'delete', -amount, amount))"));
    shop.run(grouped, totals, "first", "mode=update");
    shop.sql("DELETE FROM %s WHERE id = 2");
    shop.run(grouped, totals, "first", "mode=update");
    shop.sql("DELETE FROM %s WHERE id = 3");
    needsResync(() -> shop.run(grouped, totals, "second", "mode=update"));
    shop.run(grouped, totals, "second", "mode=update", "resync=true");
    assertThat(lake.rows(totals)).containsExactly("[10, 100]");
    needsResync(() -> shop.run(grouped, totals, "first", "mode=update"));
  }

  @Test
  void batchesMustJoinUpAndAStreamGoesOnAfterThem() throws Exception {
    String sums = shop.sums();
    String path = lake.path(sums);
    shop.sql(
        "DELETE FROM %s WHERE id = 2",
        "INSERT INTO %s VALUES (4, 20, 1)", "DELETE FROM %s WHERE id = 4");
    saving(amounts(shop.changes("1, 1"))).save(path);
    saving(amounts(shop.changes("1, 1"))).save(path);
    for (String range : List.of("1, 2", "3, 3")) {
      assertThatThrownBy(() -> saving(amounts(shop.changes(range))).save(path))
          .hasMessageContaining("version 2");
    }
    saving(amounts(shop.changes("2, 3"))).save(path);
    assertThat(lake.rows(sums)).containsExactly("[10, 100]", "[20, 71]");
    shop.run(amounts(shop.feed()), sums, "");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());
  }

  @Test
  void batchesGoOnAfterTheResyncThatTheirErrorDescribes() {
    String sums = shop.sums();
    shop.sql("DELETE FROM %s WHERE id = 2");
    saving(amounts(shop.changes("1, 2"))).save(lake.path(sums));
    TestSpark.table(shop.orders).rollbackTo(1);
    shop.sql("DELETE FROM %s WHERE id = 1", "INSERT INTO %s VALUES (4, 20, 1)");
    assertThatThrownBy(() -> saving(amounts(shop.changes("3, 3"))).save(lake.path(sums)))
        .hasMessageContaining("truncate it, insert");

    shop.sql(
        "TRUNCATE TABLE " + sums,
        "INSERT INTO " + sums + " SELECT customer, amount FROM %s",
        "DELETE FROM %s WHERE id = 3");
    saving(amounts(shop.changes("4, 4"))).save(lake.path(sums));
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());
  }

  @Test
  void aVersionThatNoRecordVouchesForIsNotGuessed() throws Exception {
    String sums = shop.sums();
    lake.feed("{\"customer\":10,\"amount\":150}");
    lake.pipe(lake.input("customer INT, amount BIGINT"), sums);
    needsResync(() -> shop.run(amounts(shop.feed()), sums, "first"));
    DataStreamReader pinned =
        lake.spark.readStream().option("readChangeFeed", true).option("consumer-id", "c");
    shop.run(amounts(pinned.table(shop.orders)), sums, "first", "resync=true");
    lake.sql("TRUNCATE TABLE " + sums);
    needsResync(() -> shop.run(amounts(pinned.table(shop.orders)), sums, "second"));
    shop.run(
        amounts(pinned.option("consumer.ignore-progress", true).table(shop.orders)),
        sums,
        "second");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());

    shop.sql(
        "DELETE FROM %s WHERE id = 2",
        "INSERT OVERWRITE " + sums + " SELECT customer, sum(amount) FROM %s GROUP BY 1",
        "INSERT INTO %s VALUES (4, 20, 1)");
    needsResync(() -> shop.run(amounts(shop.feed()), sums, "third"));
    Dataset<Row> rest =
        lake.spark
            .readStream()
            .option("readChangeFeed", true)
            .option("startingVersion", 3)
            .table(shop.orders);
    shop.run(amounts(rest), sums, "third", "checkQuery=false");
    assertThat(lake.rows(sums)).isEqualTo(shop.recomputedSums());
  }

  @Test
  void aBatchThatLosesARaceRunsAgainAndOneThatWasHalfUndoneIsFinished() throws Exception {
    String replica = lake.create(ORDER, "primary-key=id; deletion-vectors.enabled=true");
    Kill.overtake(
        new Kill.Point(Operation.RENAME, "/0.pending"),
        () ->
            TestSpark.stock().sql("INSERT INTO " + replica + " SELECT id, 0, 0 FROM range(1, 4)"));
    try {
      shop.run(shop.feed(), replica, "");
    } finally {
      FaultyFileSystem.heal();
    }
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));
    TestSpark.table(replica).rollbackTo(lake.snapshots(replica).size() - 1);
    shop.run(shop.feed(), replica, "");
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));
  }

  private static Dataset<Row> amounts(Dataset<Row> changes) {
    return changes.select("customer", "amount", "_change_type");
  }

  private List<String> status(String table) {
    String query =
        "SELECT table_name, source_name, source_version, snapshots_behind, seconds_behind < 60 FROM spillway_status('%s')";
    return lake.sql(query.formatted(table)).collectAsList().stream()
        .map(row -> row.mkString(" "))
        .toList();
  }

  private static void needsResync(ThrowingCallable run) {
    assertThatThrownBy(run)
        .hasMessageContaining("resync")
        .hasCauseInstanceOf(ResyncRequiredException.class);
  }
}
