package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two stock writers give keys the same sequence numbers. Paimon's plain read says who wins. */
class SequenceTiesTest {
  private static final String WRITE_ONLY = "'write-only'='true', ";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'merge-engine'='deduplicate'",
        "'merge-engine'='partial-update'",
        "'sort-spill-threshold'='2'",
        "'force-lookup'='true'"
      })
  void theFeedTheScanAndTheCompactionShowWhatAPlainReadDoes(String options) throws Exception {
    SqlTable table = SqlTable.keyValue(WRITE_ONLY + options);
    race(table, List.of(2, 4, 6, 8, 10, 12), 3);
    // Which of the tied records wins depends on the other files too.
    table.insert("(3, 0), (7, 0)", "(20, 0)", "(1, 0), (5, 0), (30, 0)");
    long written = table.latest();
    assertThat(text(table.sql("SELECT * FROM $t")))
        .containsExactlyInAnyOrderElementsOf(plainRead(table, written));

    table.sql("CALL sys.compact(table => '$t')");
    assertThat(plainRead(table, written + 1)).isEqualTo(plainRead(table, written));
    assertFeedIsTimeTravel(table);
  }

  @Test
  void aCompactionOfSomeFilesKeepsTheWinners() throws Exception {
    SqlTable table = SqlTable.keyValue(WRITE_ONLY + "'num-sorted-run.compaction-trigger'='3'");
    table.sql(
        "INSERT INTO $t SELECT id * 3, hash(id) FROM range(20000)",
        "CALL sys.compact(table => '$t')");
    race(table, List.of(1, 2, 4, 5, 7, 8, 10), 3);
    List<String> before = plainRead(table, table.latest());
    table.sql("CALL sys.compact(table => '$t', compact_strategy => 'minor')");

    assertThat(table.sql("SELECT * FROM `$t$files`").count()).isEqualTo(2);
    assertThat(plainRead(table, table.latest())).isEqualTo(before);
  }

  /** Such a table shows the record of the lower level, even if its sequence number is older. */
  @Test
  void aWriterThatLagsInATableWithLookupsIsFollowed() throws Exception {
    SqlTable table = SqlTable.keyValue(WRITE_ONLY + "'changelog-producer'='lookup'");
    List<CommitMessage> slow = prepare(table, List.of(9), 7);
    table.sql(
        "INSERT INTO $t SELECT id, hash(id) FROM range(3000)", "CALL sys.compact(table => '$t')");
    commit(table, slow);
    table.sql("CALL sys.compact(table => '$t', compact_strategy => 'minor')");

    assertThat(plainRead(table, table.latest())).contains("9,7");
    assertFeedIsTimeTravel(table);
  }

  private static void assertFeedIsTimeTravel(SqlTable table) {
    Set<String> replica = new TreeSet<>();
    List<Row> changes = table.sql("SELECT * FROM paimon_changes('$t', 1)").collectAsList();
    for (long version = 1; version <= table.latest(); version++) {
      for (Row change : changes) {
        String row = change.get(0) + "," + change.get(1);
        boolean comes = List.of("insert", "update_postimage").contains(change.getString(2));
        if (change.getLong(3) == version) {
          assertThat(comes ? replica.add(row) : replica.remove(row)).as("%s", change).isTrue();
        }
      }
      List<String> rows = plainRead(table, version);
      assertThat(List.copyOf(replica)).as("version %d", version).isEqualTo(rows);
      String net = "SELECT k, v FROM paimon_changes('$t', 1, " + version + ", net => true)";
      assertThat(text(table.sql(net)).stream().sorted().toList()).isEqualTo(rows);
    }
  }

  private static List<String> plainRead(SqlTable table, long version) {
    String query = "SELECT * FROM " + table.name + " VERSION AS OF " + version;
    return text(TestSpark.stock().sql(query)).stream().sorted().toList();
  }

  private static void race(SqlTable table, List<Integer> keys, int writers) throws Exception {
    List<List<CommitMessage>> prepared = new ArrayList<>();
    for (int writer = 1; writer <= writers; writer++) {
      prepared.add(prepare(table, keys, writer));
    }
    // The last to write is the first to commit.
    Collections.reverse(prepared);
    for (List<CommitMessage> files : prepared) {
      commit(table, files);
    }
  }

  private static List<CommitMessage> prepare(SqlTable table, List<Integer> keys, int value)
      throws Exception {
    try (BatchTableWrite write = table.paimon().newBatchWriteBuilder().newWrite()) {
      for (int key : keys) {
        write.write(GenericRow.of(key, value));
      }
      return write.prepareCommit();
    }
  }

  private static void commit(SqlTable table, List<CommitMessage> files) throws Exception {
    try (BatchTableCommit commit = table.paimon().newBatchWriteBuilder().newCommit()) {
      commit.commit(files);
    }
  }
}
