package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams, ranges and net changes through Spark, for each kind of table. */
class TableKindsTest {
  private static final String COLUMNS = "(p INT, k INT, v INT) PARTITIONED BY (p)";
  private static final String VECTORS = "'deletion-vectors.enabled'='true'";

  /** Rows such as {@code 0,1,5,insert}. The version depends on when a table compacts. */
  private static List<String> unversioned(List<String> changes) {
    return changes.stream().map(row -> row.substring(0, row.lastIndexOf(','))).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'bucket'='-1'",
        VECTORS,
        "'row-tracking.enabled'='true'",
        "'primary-key'='k'",
        "'primary-key'='p,k', 'bucket'='-2'",
        "'primary-key'='p,k', 'bucket'='1', " + VECTORS
      })
  void theFeedWorksInEveryForm(String properties) throws Exception {
    SqlTable table = SqlTable.create(COLUMNS, properties);
    table.insert("(0, 1, 1), (0, 2, 2), (0, 3, 3)");
    Subscriber subscriber =
        new Subscriber(
            () ->
                table
                    .readStream()
                    .option("readChangeFeed", true)
                    .option("consumer-id", "job")
                    .table(table.name));
    assertThat(unversioned(subscriber.drain()))
        .containsExactlyInAnyOrder("0,1,1,insert", "0,2,2,insert", "0,3,3,insert");

    long start = table.latest() + 1;
    table.sql(
        "UPDATE $t SET v = 5 WHERE k = 1",
        "INSERT INTO $t VALUES (0, 4, 4)",
        "DELETE FROM $t WHERE k IN (2, 4)");
    table.expireAllButLatest();
    boolean pairs = properties.contains("primary-key") || properties.contains("row-tracking");
    String before = pairs ? "0,1,1,update_preimage" : "0,1,1,delete";
    String after = pairs ? "0,1,5,update_postimage" : "0,1,5,insert";
    List<String> range = text(table.sql("SELECT * FROM paimon_changes('$t', " + start + ")"));
    assertThat(unversioned(range))
        .containsExactlyInAnyOrder(before, after, "0,4,4,insert", "0,2,2,delete", "0,4,4,delete");
    var net =
        table.feed().option("startingVersion", start).option("deduplicationMode", "netChanges");
    assertThat(unversioned(text(net.table(table.name))))
        .containsExactlyInAnyOrder(before, after, "0,2,2,delete");

    assertThat(subscriber.drain()).containsExactlyInAnyOrderElementsOf(range);
    subscriber.forgetLastCommit();
    assertThat(subscriber.drain()).containsExactlyInAnyOrderElementsOf(range);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'primary-key'='p,k', 'bucket'='1', " + VECTORS,
        "'primary-key'='p,k', 'bucket'='1', 'merge-engine'='first-row'",
        "'primary-key'='p,k', 'bucket'='-2'",
        "'primary-key'='k'"
      })
  void everyKindOfKeyedTableTakesOnRead(String properties) throws Exception {
    SqlTable table = SqlTable.create(COLUMNS, properties + ", " + ON_READ);
    table.insert("(0, 1, 1)");
    Subscriber subscriber = Subscriber.of(table);
    assertThat(subscriber.drain()).containsExactly("+I,0,1,1");
    table.insert("(0, 1, 2)");
    assertThat(subscriber.drain())
        .isEqualTo(properties.contains("first-row") ? List.of() : List.of("-U,0,1,1", "+U,0,1,2"));
  }

  @Test
  void aPlainStreamOfAnAppendTableIsPaimons() {
    SqlTable table = SqlTable.create(COLUMNS, "'bucket'='-1'");
    assertThat(Subscriber.isSpillway(table.readStream().table(table.name))).isFalse();
    assertThat(Subscriber.isSpillway(table.changelog().load(table.path()))).isFalse();
  }
}
