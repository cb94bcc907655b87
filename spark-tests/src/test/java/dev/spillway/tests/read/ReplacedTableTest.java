package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** REPLACE TABLE reuses field ids, which must never put a value under another column. */
class ReplacedTableTest {
  private static final String PROPERTIES = "'primary-key'='k', 'bucket'='1', " + SqlTable.ON_READ;
  private static final String REFUSAL = "REPLACE TABLE gave it other columns";

  private final SqlTable table = SqlTable.create("(k INT, a INT, b INT)", PROPERTIES);

  @ParameterizedTest
  @ValueSource(strings = {"2 k, 3 b, 4 a", "2 k, 3 a, 4 c", "2 k, 3 b", "2 k, 'x' a, 4 b"})
  void earlierVersionsAreRefusedAndLaterOnesAreRead(String columns) {
    table.insert("(1, 10, 20)");
    replaceWith(columns);
    for (String range : new String[] {"1", "1, 1", "2"}) {
      assertThatThrownBy(() -> changes(range)).hasMessageContaining(REFUSAL);
    }
    assertThat(changes("3")).startsWith("[2,").endsWith(",insert,3]");
  }

  @Test
  void anIdThatAReplacementFreedIsNotTakenForALaterColumn() {
    table.insert("(1, 10, 20)");
    replaceWith("2 k, 3 a");
    table.sql("ALTER TABLE $t ADD COLUMN c INT");
    assertThatThrownBy(() -> changes("1")).hasMessageContaining(REFUSAL);
  }

  @Test
  void aReplacementOfAnEmptyTableCountsToo() {
    table.insert("(1, 10, 20)");
    table.sql("TRUNCATE TABLE $t", "ALTER TABLE $t SET TBLPROPERTIES ('note'='empty')");
    table.sql("REPLACE TABLE $t (k INT, b INT, a INT) TBLPROPERTIES (" + PROPERTIES + ")");
    assertThatThrownBy(() -> changes("1")).hasMessageContaining(REFUSAL);
  }

  @Test
  void aBranchIsReadAcrossItsOwnAndItsParentsAlters() {
    table.insert("(1, 10, 20)");
    table.sql("ALTER TABLE $t RENAME COLUMN a TO c", "ALTER TABLE $t DROP COLUMN b");
    table.insert("(2, 0)");
    table.paimon().createTag("fork", 2);
    table.paimon().createBranch("side", "fork");
    table.sql(
        "ALTER TABLE `$t$branch_side` RENAME COLUMN c TO d",
        "INSERT INTO `$t$branch_side` VALUES (1, 11)");
    assertThat(text(table.sql("SELECT d FROM paimon_changes('`$t$branch_side`', 3)")))
        .containsExactly("10", "11");
  }

  @Test
  void aReplacementThatKeepsTheColumnsIsReadAcross() {
    table.insert("(1, 10, 20)");
    replaceWith("1 k, 3 a, 4 b, 5 c");
    assertThat(changes("2")).isEqualTo("[1,10,20,null,delete,2, 1,3,4,5,insert,3]");
  }

  @Test
  void aRenameAfterATruncationIsNoReplacement() {
    table.insert("(1, 10, 20)");
    table.sql("TRUNCATE TABLE $t", "ALTER TABLE $t RENAME COLUMN a TO c");
    assertThat(changes("2")).isEqualTo("[1,10,20,delete,2]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2 k, 3 b, 4 a", "2 k, 3 a, 4 c"})
  void aTagIsRefusedAfterTheReplacingCommitHasExpired(String columns) {
    table.insert("(1, 10, 20)");
    table.paimon().createTag("old", 1);
    replaceWith(columns);
    table.expireAllButLatest();

    assertThatThrownBy(() -> changes("'old'")).hasMessageContaining(REFUSAL);
  }

  @Test
  void aTagIsReadAcrossARenameThatAnOlderFileHasOutlived() {
    table.insert("(1, 10, 20)");
    table.paimon().createTag("old", 1);
    table.sql("ALTER TABLE $t RENAME COLUMN b TO c");
    table.insert("(2, 0, 0)", "(1, 10, 21)");
    table.expireAllButLatest();

    assertThat(changes("'old'")).contains("1,10,20,update_preimage", "1,10,21,update_postimage");
  }

  @Test
  void aRunningStreamStops() throws Exception {
    table.insert("(1, 10, 20)");
    Subscriber subscriber = Subscriber.of(table);
    StreamingQuery query = subscriber.start(Trigger.ProcessingTime(50));
    try {
      assertThat(subscriber.await(query)).containsExactly("+I,1,10,20");
      replaceWith("2 k, 3 b, 4 a");
      assertThatThrownBy(() -> query.awaitTermination(60_000)).hasMessageContaining(REFUSAL);
    } finally {
      query.stop();
    }
  }

  private void replaceWith(String columns) {
    table.sql("REPLACE TABLE $t TBLPROPERTIES (" + PROPERTIES + ") AS SELECT " + columns);
  }

  private String changes(String range) {
    return text(table.sql("SELECT * FROM paimon_changes('$t', " + range + ")")).toString();
  }
}
