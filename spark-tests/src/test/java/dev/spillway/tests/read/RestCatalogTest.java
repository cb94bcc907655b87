package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.LoopbackRestCatalog;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Change reads, and the writes before them, through a catalog that manages the snapshots. */
class RestCatalogTest {
  private static LoopbackRestCatalog catalog;

  @BeforeAll
  static void start() throws Exception {
    catalog = new LoopbackRestCatalog(TestSpark.warehouse());
  }

  @AfterAll
  static void stop() throws Exception {
    catalog.close();
  }

  private static SqlTable create(String properties) {
    SqlTable table = new SqlTable(TestSpark.spillway());
    catalog.serve(table.spark, "rest");
    table.sql(
        "USE rest.default",
        "CREATE TABLE $t (k INT, v INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', "
            + properties
            + ")");
    return table;
  }

  private static Subscriber subscribe(SqlTable table) {
    return new Subscriber(() -> table.changelog().table(table.name));
  }

  @Test
  void theBranchOptionReadsTheBranch() throws Exception {
    SqlTable table = create(ON_READ);
    table.insert("(1, 1)");
    table.paimon().createTag("first", 1);
    table.paimon().createBranch("x", "first");
    table.sql("INSERT INTO `$t$branch_x` VALUES (1, 2)", "INSERT INTO `$t$branch_x` VALUES (1, 3)");

    var stream = table.changelog().option("branch", "x").option("scan.snapshot-id", 1);
    assertThat(new Subscriber(() -> stream.table(table.name)).drain())
        .containsExactly("+I,1,1", "-U,1,1", "+U,1,2", "-U,1,2", "+U,1,3");
    assertThat(
            text(table.feed().option("branch", "x").option("startingVersion", 3).table(table.name)))
        .containsExactly("1,2,update_preimage,3", "1,3,update_postimage,3");
  }

  @Test
  void aLastCompactionThatExpiresARowIsDelivered() throws Exception {
    SqlTable table = create(ON_READ + ", 'write-only'='true'");
    table.insert("(1, 1)", "(2, 2147483647)");
    Subscriber subscriber = subscribe(table);
    assertThat(subscriber.drain()).hasSize(2);

    table.sql(
        "ALTER TABLE $t SET TBLPROPERTIES ('record-level.expire-time'='1 d', 'record-level.time-field'='v')",
        "CALL sys.compact(table => '$t')");
    assertThat(subscriber.drain()).containsExactly("-D,1,1");
  }

  @Test
  void theCatalogMayUndoALastCompactionThatChangedNothing() throws Exception {
    SqlTable table = create(ON_READ + ", 'write-only'='true'");
    table.insert("(1, 1)", "(1, 2)");
    Subscriber subscriber = subscribe(table);
    assertThat(subscriber.drain()).containsExactly("+I,1,2");
    table.sql("CALL sys.compact(table => '$t')");
    assertThat(subscriber.drain()).isEmpty();

    table.sql("CALL sys.rollback(table => '$t', snapshot => 2)");
    table.insert("(1, 3)");
    assertThat(subscriber.drain()).containsExactly("-U,1,2", "+U,1,3");
  }

  @Test
  void anIdleStreamAsksTheCatalogNothing() throws Exception {
    SqlTable table = create(ON_READ + ", 'consumer-id'='job'");
    table.insert("(1, 1)");
    Subscriber subscriber = subscribe(table);
    StreamingQuery query = subscriber.start(Trigger.ProcessingTime(0));
    try {
      assertThat(subscriber.await(query)).containsExactly("+I,1,1");
      int before = catalog.requests();
      assertThat(before).isPositive();
      for (int trigger = 0; trigger < 10; trigger++) {
        assertThat(subscriber.await(query)).isEmpty();
      }
      assertThat(catalog.requests()).isEqualTo(before);
    } finally {
      query.stop();
    }
  }
}
