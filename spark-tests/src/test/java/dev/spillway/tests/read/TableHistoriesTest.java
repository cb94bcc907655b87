package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Histories that are too particular for the random ones to reach. */
class TableHistoriesTest {
  private static final String VECTORS = "'deletion-vectors.enabled'='true'";

  @Test
  void aKeyThatReturnsToAnotherBucketIsNotHiddenByItsTombstone() {
    SqlTable table =
        SqlTable.create(
            "(k INT, v INT, p INT) PARTITIONED BY (p)",
            "'primary-key'='k', 'dynamic-bucket.target-row-num'='1', 'dynamic-bucket.assigner-parallelism'='1'");
    table.insert("(1, 0, 0)", "(1, 0, 1)", "(2, 0, 0)", "(1, 9, 0)");
    table.sql("TRUNCATE TABLE $t");

    assertThat(text(table.sql("SELECT k, v, p, _change_type FROM paimon_changes('$t', 5)")))
        .containsExactlyInAnyOrder("1,9,0,delete", "2,0,0,delete");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFullReadShowsLevelZeroAsTheTableDoesNow(boolean shown) throws Exception {
    String option = "'deletion-vectors.merge-on-read'='%s'";
    SqlTable table =
        SqlTable.keyValue(VECTORS + ", 'write-only'='true', " + option.formatted(!shown));
    table.insert("(1, 1)");
    table.sql("ALTER TABLE $t SET TBLPROPERTIES (" + option.formatted(shown) + ")");
    Subscriber subscriber = new Subscriber(() -> feedOf(table).drop("_commit_version"));

    assertThat(subscriber.drain()).isEqualTo(shown ? List.of("1,1,insert") : List.of());
    table.sql("CALL sys.compact(table => '$t')");
    assertThat(subscriber.drain()).isEqualTo(shown ? List.of() : List.of("1,1,insert"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"3", "3, 3, net => true", "2, 4, net => true"})
  void aBatchCannotStartFromRowsThatMergedOtherwise(String range) {
    SqlTable table =
        SqlTable.create(
            "(k INT, v STRING, ts BIGINT)",
            "'primary-key'='k', 'bucket'='1', 'sequence.field'='ts'");
    table.insert("(1, 'a', 1700000000000000002)", "(1, 'b', 1700000000000000001)");
    table.sql("ALTER TABLE $t ALTER COLUMN ts TYPE DOUBLE");
    table.insert("(2, 'c', 1)", "(3, 'd', 1)");

    assertThatThrownBy(() -> text(table.sql("SELECT * FROM paimon_changes('$t', " + range + ")")))
        .hasMessageContaining("decides how rows merge");
    assertThat(text(table.sql("SELECT k FROM paimon_changes('$t', 4)"))).containsExactly("3");
  }

  @Test
  void theRemedyForAStoppedConsumerGivesAFullRead() throws Exception {
    SqlTable table = SqlTable.keyValue(SqlTable.ON_READ + ", 'sequence.field'='v'");
    table.insert("(1, 1)");
    Subscriber stopped = Subscriber.of(table, "consumer-id", "job");
    stopped.drain();
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('sequence.field.sort-order'='descending')");
    table.insert("(2, 2)");

    assertThatThrownBy(stopped::drain).hasMessageContaining("'consumer.ignore-progress'");
    assertThatThrownBy(Subscriber.of(table, "consumer-id", "job")::drain)
        .hasMessageContaining("sequence.field.sort-order");
    assertThat(
            Subscriber.of(table, "consumer-id", "job", "consumer.ignore-progress", "true").drain())
        .containsExactlyInAnyOrder("+I,1,1", "+I,2,2");
  }

  @Test
  void aTagGivesTheVectorsOfItsExpiredSnapshot() {
    SqlTable table = SqlTable.create("(k INT, v INT)", VECTORS);
    table.sql(
        "INSERT INTO $t SELECT id, id FROM range(0, 2, 1, 1)",
        "CALL sys.create_tag(table => '$t', tag => 'a')",
        "DELETE FROM $t WHERE k = 1");
    table.expireAllButLatest();

    assertThat(text(table.sql("SELECT * FROM paimon_changes('$t', 'a')")))
        .containsExactly("1,1,delete,2");
  }

  private static Dataset<Row> feedOf(SqlTable table) {
    return table.readStream().option("readChangeFeed", true).load(table.path());
  }
}
