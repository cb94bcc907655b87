package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.ChangeReadException;
import dev.spillway.tests.TestSpark;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeFeedTest {
  /** Key 1 goes from 1 to 2 to 3, and key 2 comes and goes. Stock Paimon writes all of it. */
  private static SqlTable history() {
    SqlTable table = SqlTable.keyValue("'write-only'='true'");
    SparkSession stock = TestSpark.stock();
    stock.sql("INSERT INTO " + table.name + " VALUES (1, 1)");
    stock.sql("INSERT INTO " + table.name + " VALUES (1, 2), (2, 2)");
    stock.sql("INSERT OVERWRITE " + table.name + " VALUES (1, 3)");
    return table;
  }

  private static final SqlTable HISTORY = history();
  private static final List<String> SECOND =
      List.of("1,1,update_preimage,2", "1,2,update_postimage,2", "2,2,insert,2");

  private static Instant timeOf(long snapshot) {
    return Instant.ofEpochMilli(HISTORY.paimon().snapshot(snapshot).timeMillis());
  }

  @Test
  void versionsAndTimestampsAreInclusive() {
    Dataset<Row> byVersion =
        HISTORY
            .feed()
            .option("startingVersion", 2)
            .option("ENDINGVERSION", " 2 ")
            .load(HISTORY.path());
    assertThat(text(byVersion)).isEqualTo(SECOND);
    assertThat(byVersion.schema().simpleString())
        .isEqualTo(
            "struct<k:int,v:int,_change_type:string,_commit_version:bigint,_commit_timestamp:timestamp>");
    assertThat(byVersion.first().getTimestamp(4).toInstant()).isEqualTo(timeOf(2));

    SqlTable tokyo = new SqlTable(TestSpark.spillway());
    tokyo.spark.conf().set("spark.sql.session.timeZone", "Asia/Tokyo");
    String local =
        LocalDateTime.ofInstant(timeOf(2), ZoneId.of("Asia/Tokyo")).toString().replace('T', ' ');
    assertThat(
            text(
                tokyo
                    .feed()
                    .option("startingTimestamp", local)
                    .option("endingTimestamp", local)
                    .table(HISTORY.name)))
        .isEqualTo(SECOND);
  }

  @Test
  void sqlTakesIdsTimestampsAndOptions() {
    String time = "'" + timeOf(2) + "'";
    for (String changes :
        List.of(
            "paimon_changes('default.$t', 2, 2)",
            "paimon_changes('paimon.default.$t', '2', 1L + 1)",
            "paimon_changes('$t', " + time + ", TIMESTAMP " + time + ")",
            "paimon_changes(END => 2, table => '$t', start => 2, net => false)",
            "$t WITH ('readChangeData' = 'true', 'startingVersion' = '2', 'endingVersion' = '2')",
            "paimon_changes('$t', to_timestamp(" + time + "), 2)",
            "$t WITH ('readChangeFeed' = 'true', 'startingVersion' = '2', 'endingVersion' = '2')")) {
      assertThat(text(HISTORY.sql("SELECT * FROM " + changes + " WHERE _commit_version > 0")))
          .as(changes)
          .isEqualTo(SECOND);
    }
    assertThat(text(HISTORY.sql("SELECT count(*) FROM paimon_changes('$t', 1)")))
        .containsExactly("7");
    assertThat(
            text(
                HISTORY.sql(
                    "SELECT t.v, c.v FROM $t t JOIN paimon_changes('$t', 1, 1) c USING (k)"
                        + " WHERE k IN (SELECT k FROM paimon_changes('$t', 3))")))
        .containsExactly("3,1");
  }

  @Test
  void netChangesGiveTheFirstAndTheLastImage() {
    assertThat(
            text(
                HISTORY
                    .feed()
                    .option("startingVersion", 2)
                    .option("deduplicationMode", "netchanges")
                    .table(HISTORY.name)))
        .containsExactly("1,1,update_preimage,3", "1,3,update_postimage,3");
  }

  @Test
  void netChangesHaveANamedArgument() {
    assertThat(text(HISTORY.sql("SELECT * FROM paimon_changes('$t', 2, net => true)")))
        .containsExactly("1,1,update_preimage,3", "1,3,update_postimage,3");
  }

  @Test
  void aWindowWithoutACommitHasNoRows() {
    String quiet = "'" + timeOf(2).plusMillis(1) + "', '" + timeOf(3).minusMillis(1) + "'";
    for (String range :
        List.of(
            quiet,
            "4",
            "4, 3",
            "'" + timeOf(3).plusMillis(1) + "'",
            "'2999-01-01', '2999-01-02'",
            "'2000-01-01', '2000-01-02'",
            "1, DATE '2000-01-01'")) {
      for (String net : List.of("true", "false")) {
        String call = "paimon_changes('$t', " + range + ", net => " + net + ")";
        assertThat(text(HISTORY.sql("SELECT * FROM " + call))).as(call).isEmpty();
      }
    }
    SqlTable empty = SqlTable.keyValue("'write-only'='true'");
    for (String range : List.of("0", "1", "1, 0", "'latest'", "'2000-01-01', current_date()")) {
      assertThat(text(empty.sql("SELECT * FROM paimon_changes('$t', " + range + ")"))).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "yyyy-MM-dd'T'HH:mm:ss.SSS'+0000' | UTC",
        "yyyy-MM-dd HH:mm:ss.SSS 'UTC' | UTC",
        "yyyy-MM-dd HH:mm:ss.SSS'+02' | +02:00",
        "yyyy-MM-dd HH:mm:ss.SSS '-03:00' | -03:00",
        "yyyy-M-d H:m:s.SSS | UTC",
        "yyyy-MM-dd'T'HH:mm:ss.SSS'+09:00[Asia/Tokyo]' | Asia/Tokyo"
      })
  void timestampsAreReadAsSparkCastsThem(String pattern, String zone) {
    String time = DateTimeFormatter.ofPattern(pattern).format(timeOf(2).atZone(ZoneId.of(zone)));
    var range = HISTORY.feed().option("startingTimestamp", time).option("endingTimestamp", time);
    assertThat(text(range.table(HISTORY.name))).isEqualTo(SECOND);
    assertThat(text(HISTORY.sql("SELECT * FROM paimon_changes('$t', '" + time + "', 2)")))
        .isEqualTo(SECOND);
  }

  @Test
  void aShortDateIsATimeButANumberIsAVersion() {
    assertThat(HISTORY.sql("SELECT * FROM paimon_changes('$t', '2000-1-1')").count()).isEqualTo(7);
    assertThatThrownBy(() -> HISTORY.sql("SELECT * FROM paimon_changes('$t', '2000')"))
        .hasMessageContaining("version 2000");
  }

  @Test
  void theFunctionIsDescribedAndTakesABranch() {
    assertThat(text(HISTORY.sql("DESCRIBE FUNCTION EXTENDED paimon_changes")).toString())
        .contains("Usage: paimon_changes(table, start", "net - if true")
        .doesNotContain("N/A");

    HISTORY.paimon().createTag("first", 1);
    HISTORY.paimon().createBranch("x", "first");
    HISTORY.sql("INSERT INTO `$t$branch_x` VALUES (7, 7)");
    for (String name : List.of("$t$branch_x", "default.$t$branch_x", "`$t$branch_x`")) {
      assertThat(text(HISTORY.sql("SELECT * FROM paimon_changes('" + name + "', 2)")))
          .containsExactly("7,7,insert,2");
    }
  }

  @Test
  void viewsMayCallTheFunction() {
    SqlTable table = new SqlTable(TestSpark.spillway());
    String changes = "paimon_changes('paimon.default." + HISTORY.name + "', 2, 2)";
    String nested = "SELECT * FROM " + changes + " WHERE k IN (SELECT k FROM " + changes + ")";
    table.sql("CREATE VIEW spark_catalog.default.$t AS " + nested);
    assertThat(text(table.sql("SELECT * FROM spark_catalog.default.$t")))
        .containsExactlyInAnyOrderElementsOf(SECOND);

    // The name keeps the meaning that it had when the view was made.
    table.sql(
        "CREATE TEMPORARY VIEW recent AS SELECT * FROM PAIMON_CHANGES('"
            + HISTORY.name
            + "', 2, 2)",
        "DROP VIEW spark_catalog.default.$t",
        "USE spark_catalog.default");
    assertThat(text(table.sql("SELECT * FROM recent"))).isEqualTo(SECOND);
  }

  @Test
  void theSelectedColumnsAndTheOrderDoNotChangeTheCount() {
    Dataset<Row> changes = HISTORY.feed().option("startingVersion", 1).table(HISTORY.name);
    assertThat(changes.count()).isEqualTo(7);
    assertThat(changes.select("k").collectAsList()).hasSize(7);
    assertThat(changes.orderBy("v").collectAsList()).hasSize(7);
    assertThat(changes.as("a").join(changes.as("b"), "_commit_version").count()).isEqualTo(19);
  }

  @Test
  void tagsGiveEveryCommitBetweenThemAndNetChangesOnceThoseHaveExpired() {
    SqlTable table = history();
    table.paimon().createTag("2026-01-01", 1);
    table.paimon().createTag("later", 3);
    String between = "SELECT * FROM paimon_changes('$t', '2026-01-01', 'later')";
    assertThat(text(table.sql(between))).hasSize(6).startsWith(SECOND.get(0));

    table.sql("INSERT OVERWRITE $t VALUES (9, 9)");
    table.expireAllButLatest();
    assertThat(text(table.sql(between)))
        .containsExactly("1,1,update_preimage,3", "1,3,update_postimage,3");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CAST(hour AS STRING) = '2026-01-01 10:00:00'",
        "substr(day, -2) = '01'",
        "substr(day, 0, 4) = '2026'",
        "upper(k) = 'SS' OR day = 'none'"
      })
  void aFunctionInAFilterMeansWhatSparkMeans(String filter) {
    SqlTable table =
        SqlTable.create(
            "(day STRING, hour TIMESTAMP, k STRING) PARTITIONED BY (day, hour)",
            "'primary-key'='day,hour,k', 'bucket'='1'");
    table.sql("INSERT INTO $t VALUES ('2026-01-01', TIMESTAMP '2026-01-01 10:00:00', 'ß')");
    assertThat(table.sql("SELECT * FROM paimon_changes('$t', 1) WHERE " + filter).count()).isOne();
  }

  @Test
  void partitionAndKeyFiltersPruneSplits() {
    SqlTable table =
        SqlTable.create(
            "(p STRING, k INT, v INT) PARTITIONED BY (p)", "'primary-key'='p,k', 'bucket'='4'");
    table.sql(
        "INSERT INTO $t SELECT p, id, 0 FROM range(40), VALUES ('a'), ('b') AS t(p)",
        "INSERT INTO $t SELECT p, id, 1 FROM range(40), VALUES ('a'), ('b') AS t(p)");
    Dataset<Row> changes = table.sql("SELECT * FROM paimon_changes('$t', 2)");
    Map<String, List<Integer>> splitsAndRows =
        Map.of(
            "v = 1", List.of(8, 80),
            "p = 'a'", List.of(4, 80),
            "k = 7", List.of(2, 4),
            "p = 'b' AND k = 7", List.of(1, 2),
            "k > 100", List.of(0, 0),
            "p = 'a' OR v = 1", List.of(8, 120));
    splitsAndRows.forEach(
        (filter, expected) -> {
          Dataset<Row> filtered = changes.where(filter);
          var scan =
              (BatchScanExec) filtered.queryExecution().executedPlan().collectLeaves().head();
          assertThat(List.of(scan.inputPartitions().size(), (int) filtered.count()))
              .as(filter)
              .isEqualTo(expected);
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'$t', 5 | versions 1 to 3",
        "'$t', -1 | versions 1 to 3",
        "'$t', 1, 9 | versions 1 to 3",
        "'$t', 3, 2 | after its end",
        "'$t', 'nightly' | neither a version nor a tag",
        "'$t', '../snapshot/snapshot-1' | neither a version nor a tag",
        "'$t', '2001-01-01', DATE '2000-01-01' | after its end",
        "'$t', 1, 2, true | without a name",
        "'$t', 1, nett => true | no argument 'nett'",
        "'$t', 1, start => 2 | given twice",
        "table => '$t', 1 | has no name",
        "'$t', end => 1 | 'start' is missing",
        "'$t', 1, net => 'yes' | not true or false",
        "'$t' | 2 or 3 arguments",
        "'$t', NULL | null or not a constant",
        "'$t', rand() | null or not a constant",
        "'$t', 1.5 | has the type",
        "'a b', 1 | not a table name",
        "'no_such_table', 1 | does not exist",
        "'`$t$snapshots`', 1 | system or format table"
      })
  void aBadCallSaysWhy(String arguments, String message) {
    assertThatThrownBy(() -> HISTORY.sql("SELECT * FROM paimon_changes(" + arguments + ")"))
        .hasMessageContaining(message);
  }

  @Test
  void aRangeWithReadChangelogGivesRowKinds() {
    Supplier<DataFrameReader> read =
        () -> HISTORY.feed().option("readChangeFeed", false).option("startingVersion", 3);
    List<String> third = List.of("-U,1,2", "+U,1,3", "-D,2,2");
    assertThat(text(read.get().option("read.changelog", true).load(HISTORY.path())))
        .isEqualTo(third);
    assertThat(text(read.get().option("read.changelog", true).table(HISTORY.name)))
        .isEqualTo(third);
    assertThat(text(read.get().table("`" + HISTORY.name + "$audit_log`"))).isEqualTo(third);
    assertThat(text(read.get().table(HISTORY.name))).containsExactly("1,3");
  }

  @ParameterizedTest
  @CsvSource({
    "startingVersion, 2, 'readChangeFeed'",
    "endingTimestamp, 2026-01-01, 'readChangeFeed'",
    "deduplicationMode, netChanges, 'readChangeFeed'",
    "startVersion, 2, startingVersion",
    "starting_verison, 2, startingVersion",
    "start-snapshot-id, 2, startingVersion",
    "endVersion, 2, endingVersion",
    "netChanges, true, deduplicationMode",
    "read-change-feed, true, readChangeFeed",
    "readChangelog, true, read.changelog",
    "changelog-producer.on_read, true, changelog-producer.on-read",
    "changelog_on_read.on_added_column, stop, changelog-on-read.on-added-column"
  })
  void anOptionThatWouldBeIgnoredNamesTheRightOne(String key, String value, String right) {
    assertThatThrownBy(() -> HISTORY.spark.read().option(key, value).table(HISTORY.name))
        .isInstanceOf(ChangeReadException.class)
        .hasMessageContainingAll(key, right);
    assertThatThrownBy(() -> HISTORY.readStream().option(key, value).load(HISTORY.path()))
        .hasMessageContainingAll(key, right);
  }

  @Test
  void badOptionsSayWhy() {
    assertThatThrownBy(() -> HISTORY.feed().table(HISTORY.name))
        .hasMessageContainingAll("needs 'startingVersion'", "versions 1 to 3");
    assertThatThrownBy(() -> HISTORY.feed().option("readChangeFeed", "yes").table(HISTORY.name))
        .hasMessageContaining("'readChangeFeed' cannot be 'yes'");
    assertThatThrownBy(() -> HISTORY.feed().option("read.changelog", true).load(HISTORY.path()))
        .hasMessageContaining("cannot be used together");
    assertThatThrownBy(
            () ->
                HISTORY
                    .feed()
                    .option("startingVersion", 1)
                    .option("scan.snapshot-id", 1)
                    .load(HISTORY.path()))
        .hasMessageContaining("'scan.snapshot-id' does not apply");
  }
}
