package dev.spillway.tests.sink;

import static dev.spillway.tests.sink.Shop.BY_ID;
import static dev.spillway.tests.sink.Shop.ORDER;
import static dev.spillway.tests.sink.Shop.SUMMING;
import static dev.spillway.tests.sink.Shop.saving;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A query over changes keeps its target equal to the batch query, or is refused. */
class JudgedQueryTest {
  private static final String SIGNED =
      "if(_change_type IN ('delete', 'update_preimage'), -amount, amount)";

  private Lake lake;
  private Shop shop;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
    shop = new Shop(lake);
  }

  @Test
  void aKindThatTheQueryLeftBehindIsCarriedAlong() throws Exception {
    String replica = lake.create("(id INT, amount BIGINT)", BY_ID);
    String sums = shop.sums();
    String saved = shop.sums();
    shop.sql("DELETE FROM %s WHERE id = 2", "UPDATE %s SET amount = 60 WHERE id = 1");
    Dataset<Row> feed = fromTheStart(shop.orders);
    lake.pipe(feed.select("id", "amount"), replica);
    lake.pipe(feed.select("customer", "amount"), sums);
    saving(shop.changes("1").select("customer", "amount")).save(lake.path(saved));

    assertThat(lake.rows(replica)).containsExactly("[1, 60]", "[3, 70]");
    assertThat(lake.rows(sums)).isEqualTo(lake.rows(saved)).containsExactly("[10, 60]", "[20, 70]");
    assertThat(lake.isColumnar(sums)).isTrue();
  }

  @Test
  void aQueryThatLooksAtTheKindStoresItsRows() throws Exception {
    String soft = lake.create("(id INT, gone BOOLEAN)", BY_ID);
    String signed = shop.sums();
    String grouped = lake.create("(customer INT, amount BIGINT)", "primary-key=customer; bucket=1");
    String log = lake.create("(id INT, kind STRING)", "bucket=-1");
    shop.sql("DELETE FROM %s WHERE id = 2", "UPDATE %s SET amount = 60 WHERE id = 1");
    Dataset<Row> feed = fromTheStart(shop.orders);
    lake.pipe(
        feed.where("_change_type != 'update_preimage'")
            .repartition(2, expr("_commit_version + 1"))
            .selectExpr("id", "_change_type = 'delete' AS gone"),
        soft);
    lake.pipe(feed.selectExpr("customer", SIGNED + " AS amount"), signed);
    shop.run(feed.groupBy("customer").agg(expr("sum(" + SIGNED + ")")), grouped, "", "mode=update");
    lake.pipe(feed.selectExpr("id", "_change_type AS kind"), log);

    assertThat(lake.rows(soft)).containsExactly("[1, false]", "[2, true]", "[3, false]");
    assertThat(lake.rows(signed)).isEqualTo(lake.rows(grouped)).isEqualTo(shop.recomputedSums());
    assertThat(lake.rows(log)).hasSize(6);
  }

  @Test
  void addressesThatGoRoundAreOrderedWithoutTheVersionColumn() throws Exception {
    String source = lake.create("(id INT, mail STRING)", "primary-key=id; bucket=4");
    for (int round = 0; round < 3; round++) {
      lake.sql(
          "INSERT INTO %s SELECT id, concat('m', (id + %d) %% 8) FROM range(8)"
              .formatted(source, round));
    }
    List<String> replicas =
        Stream.generate(() -> lake.create("(id INT, mail STRING)", "primary-key=mail; bucket=2"))
            .limit(4)
            .toList();
    Dataset<Row> feed = fromTheStart(source).select("id", "mail", "_change_type");
    lake.pipe(feed.observe("seen", count(lit(1))), replicas.get(0));
    lake.pipe(feed.where("id < 4").union(feed.where("id >= 4")), replicas.get(1));
    String cte =
        "WITH c AS (SELECT * FROM paimon_changes('%s', 1)) SELECT id, mail, _change_type FROM c";
    saving(lake.sql(cte.formatted(source))).save(lake.path(replicas.get(2)));
    assertThatThrownBy(() -> saveEachBatch(feed, replicas.get(3), "a", "*"))
        .hasStackTraceContaining("_commit_version");
    assertThatThrownBy(() -> saveEachBatch(feed.drop("_change_type"), replicas.get(3), "b", "*"))
        .hasStackTraceContaining("_change_type");
    saveEachBatch(fromTheStart(source), replicas.get(3), "c", "id", "mail");

    for (String replica : replicas) {
      assertThat(lake.rows(replica)).as(replica).hasSize(8).isEqualTo(lake.rows(source));
    }
  }

  @Test
  void aJoinIsRightUntilItsTableChanges() throws Exception {
    String customers =
        lake.create("(customer INT, region STRING)", "primary-key=customer; bucket=1");
    lake.sql("INSERT INTO " + customers + " VALUES (10, 'north'), (20, 'south')");
    String sums = lake.create("(region STRING, amount BIGINT)", "primary-key=region; " + SUMMING);
    Dataset<Row> joined =
        shop.feed()
            .join(lake.spark.table(customers), "customer")
            .select("region", "amount", "_change_type");
    lake.pipe(joined, sums);
    lake.sql("INSERT INTO " + customers + " VALUES (10, 'north')");
    shop.sql("DELETE FROM %s WHERE id = 2");
    lake.pipe(joined, sums);
    lake.sql("INSERT INTO " + customers + " VALUES (10, 'west')");
    shop.sql("UPDATE %s SET amount = 5 WHERE id = 1");

    assertThatThrownBy(() -> lake.pipe(joined, sums))
        .hasMessageContainingAll("join", customers, "resync");
    assertThat(lake.rows(sums)).containsExactly("['north', 100]", "['south', 70]");
    lake.writer(joined, sums)
        .option("resync", true)
        .trigger(Trigger.AvailableNow())
        .toTable(sums)
        .awaitTermination();
    assertThat(lake.rows(sums)).containsExactly("['south', 70]", "['west', 5]");
  }

  @Test
  void subqueriesAndUnpivotsAreOnTheAllowList() throws Exception {
    String chosen = lake.create("(customer INT)", "bucket=-1");
    lake.sql("INSERT INTO " + chosen + " VALUES (10)");
    String table = lake.create("(id INT, name STRING, v BIGINT)", "primary-key=id,name; bucket=1");
    shop.feed().createOrReplaceTempView("feed");
    String query =
        """
        SELECT id, name, v FROM (SELECT id, bigint(customer) AS c, nvl(amount, 0) AS a FROM %s
          WHERE customer IN (SELECT customer FROM %s) AND amount BETWEEN 1 AND 999)
        UNPIVOT (v FOR name IN (c, a))""";
    lake.pipe(lake.sql(query.formatted("feed", chosen)), table);
    shop.sql("DELETE FROM %s WHERE id = 2");
    shop.run(lake.sql(query.formatted("feed", chosen)), table, "new");
    assertThat(lake.rows(table))
        .hasSize(2)
        .isEqualTo(lake.query(query.formatted(shop.orders, chosen)));

    lake.sql("INSERT INTO " + chosen + " VALUES (20)");
    assertThatThrownBy(() -> shop.run(lake.sql(query.formatted("feed", chosen)), table, "new"))
        .hasMessageContaining(chosen);
  }

  @Test
  void aUnionOfTwoTablesNeedsAKeyThatTellsThemApart() throws Exception {
    String archive = shop.replica();
    shop.sql("INSERT INTO " + archive + " VALUES (2, 10, 50)", "DELETE FROM %s WHERE id = 2");
    Dataset<Row> live = fromTheStart(shop.orders);
    Dataset<Row> old = fromTheStart(archive);
    String replica = shop.replica();
    String tagged = lake.create("(id INT, side STRING)", "primary-key=id,side; bucket=1");
    String sums = shop.sums();

    assertThatThrownBy(() -> lake.pipe(live.union(old), replica))
        .hasMessageContainingAll("union", "checkQuery");
    lake.pipe(live.selectExpr("id", "'live' AS side").union(old.selectExpr("id", "'old'")), tagged);
    lake.pipe(live.union(old).select("customer", "amount"), sums);
    shop.run(live.where("id != 2").union(old), replica, "shards", "checkQuery=false");

    assertThat(lake.rows(tagged)).containsExactly("[1, 'live']", "[2, 'old']", "[3, 'live']");
    assertThat(lake.rows(sums)).containsExactly("[10, 150]", "[20, 70]");
    assertThat(lake.rows(replica)).hasSize(3);
  }

  @Test
  void whatCannotBeProvedIsRefusedBeforeTheFirstCommit() throws Exception {
    lake.feed("{\"customer\":1,\"amount\":1}");
    String replica = shop.replica();
    String sums = shop.sums();
    String log = lake.create(ORDER, "bucket=-1");
    Dataset<Row> feed = shop.feed();
    Dataset<Row> other = lake.changesOf(shop.replica()).selectExpr("customer");
    Dataset<Row> totals = feed.groupBy("customer").agg(expr("sum(" + SIGNED + ") AS amount"));

    refuses(feed.join(other, "customer"), replica, "a join");
    refuses(feed.dropDuplicates("id"), replica, "Deduplicate");
    refuses(feed.limit(2), replica, "Limit");
    refuses(feed.where("rand() < 0.5"), replica, "rand");
    refuses(feed.where("_change_type != 'update_preimage'").drop("id"), sums, "update_preimage");
    refuses(
        feed.where("amount > 60 AND _change_type != 'update_preimage'"),
        replica,
        "update_preimage");
    refuses(feed.selectExpr("customer", "_commit_version AS amount"), sums, "'amount'");
    refuses(feed.selectExpr("hour(current_timestamp()) AS id"), replica, "'id'");
    refuses(feed.select("id", "customer", "amount"), log, "no primary key");
    refuses(
        feed.groupBy("id").agg(expr("sum(amount) AS amount")),
        replica,
        "_change_type",
        "mode=update");
    refuses(totals, sums, "running totals", "mode=update");
    refuses(
        lake.input("customer INT, amount BIGINT").groupBy("customer").sum("amount"),
        sums,
        "running totals",
        "mode=update");
    assertThatThrownBy(() -> saving(shop.changes("1").distinct()).save(lake.path(replica)))
        .hasMessageContaining("checkQuery");
    assertThat(Stream.of(replica, sums, log)).allMatch(table -> lake.snapshots(table).isEmpty());
  }

  @Test
  void anAppendTablesInsertsMayGoAnywhereUntilARowIsDeleted() throws Exception {
    shop = new Shop(lake, "bucket=-1");
    String copy = lake.create(ORDER, "bucket=-1");
    Dataset<Row> rows = shop.feed().select("id", "customer", "amount");
    lake.pipe(rows, copy);
    shop.sql("DELETE FROM %s WHERE id = 2");

    assertThatThrownBy(() -> lake.pipe(rows, copy)).hasStackTraceContaining("_change_type");
    assertThat(lake.rows(copy)).hasSize(3);
  }

  @Test
  void aStoredChangelogStopsAtAnOverwrite() throws Exception {
    shop = new Shop(lake, BY_ID + "; changelog-producer=lookup");
    Dataset<Row> changelog = lake.spark.readStream().table("`" + shop.orders + "$audit_log`");
    String replica = shop.replica();
    refuses(changelog, lake.create(ORDER, "primary-key=amount; bucket=1"), "_commit_version");
    lake.pipe(changelog, replica);
    shop.sql("DELETE FROM %s WHERE id = 2");
    lake.pipe(changelog, replica);
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));
    refuses(changelog, replica, "resync");
    shop.sql("INSERT OVERWRITE %s VALUES (4, 40, 1)");

    assertThatThrownBy(() -> lake.pipe(changelog, replica))
        .hasMessageContainingAll("overwrite", "readChangeFeed");
    shop.run(shop.feed(), replica, "feed", "resync=true");
    assertThat(lake.rows(replica)).containsExactly("[4, 40, 1]");
  }

  @Test
  void aBatchOfAStoredChangelogMustNotSpanAnOverwrite() {
    shop = new Shop(lake, BY_ID + "; changelog-producer=lookup");
    String replica = shop.replica();
    shop.sql("INSERT OVERWRITE %s VALUES (4, 40, 1)", "INSERT INTO %s VALUES (5, 50, 1)");
    Consumer<String> apply =
        range ->
            saving(
                    lake.spark
                        .read()
                        .option("incremental-between", range)
                        .table("`" + shop.orders + "$audit_log`"))
                .save(lake.path(replica));

    apply.accept("0,2");
    assertThatThrownBy(() -> apply.accept("2,4"))
        .hasMessageContainingAll("snapshot 3 is an overwrite", "paimon_changes");
    assertThat(lake.rows(replica)).hasSize(3);
    saving(shop.changes("3")).save(lake.path(replica));
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));
  }

  @Test
  void aSourcesOwnVersionColumnOrdersNothingInABatch() {
    String columns = "(k INT, _commit_version BIGINT)";
    String source = lake.create(columns, "primary-key=k; bucket=1");
    String replica = lake.create(columns, "primary-key=k; bucket=1");
    String narrow = lake.create("(k INT)", "primary-key=k; bucket=1");
    lake.sql("INSERT INTO " + source + " VALUES (0, 1), (1, 5)");
    lake.sql("DELETE FROM " + source + " WHERE k = 1");
    Dataset<Row> changes =
        lake.spark.read().option("read.changelog", true).option("startingVersion", 1).table(source);

    saving(changes).save(lake.path(replica));
    assertThat(lake.rows(replica)).containsExactly("[0, 1]");
    assertThatThrownBy(() -> saving(changes).save(lake.path(narrow)))
        .hasMessageContaining("a stored column of the source");
  }

  private Dataset<Row> fromTheStart(String table) {
    return lake.spark
        .readStream()
        .option("readChangeFeed", true)
        .option("startingVersion", 1)
        .table(table);
  }

  private void saveEachBatch(
      Dataset<Row> stream, String table, String checkpoint, String... columns) throws Exception {
    String path = lake.path(table);
    VoidFunction2<Dataset<Row>, Long> save =
        (batch, id) -> saving(batch.selectExpr(columns)).save(path);
    lake.writer(stream, table + checkpoint)
        .foreachBatch(save)
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
  }

  private void refuses(Dataset<Row> stream, String table, String naming, String... options) {
    assertThatThrownBy(() -> shop.run(stream, table, TestSpark.uniqueName("new"), options), naming)
        .hasMessageContaining(naming)
        .satisfies(
            e -> assertThat(ExceptionUtils.findThrowable(e, SpillwayException.class)).isPresent());
  }
}
