package dev.spillway.tests.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.probes.FaultyFileSystem;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** A scheduled refresh, with everything that can happen around it. */
class ViewSafetyTest {
  private static final String EXPIRE =
      "CALL sys.expire_snapshots(table => '%s', retain_max => 1, retain_min => 1)";

  private final Views views =
      new Views()
          .interpreting()
          .sql(
              "CREATE TABLE t (k INT, g INT, x INT, y INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1')",
              "INSERT INTO t VALUES (1, 1, 1, 10), (2, 1, 2, 20), (3, 2, 3, 30)")
          .create(
              "v",
              Views.INCREMENTAL,
              "SELECT g, sum(x) AS total, max(x) AS most FROM t GROUP BY g");

  private int next = 10;

  @Test
  void aCrashAtAnyStepLeavesTheOldRowsOrTheNew() {
    for (int step = 0; ; step++) {
      List<String> before = views.stockRows("SELECT g, total, most FROM v");
      long snapshot = views.snapshot("v");
      insert();
      if (!Views.killedAt(step, () -> views.refreshAll("v"))) {
        assertThat(step).isGreaterThan(5);
        return;
      }
      boolean committed =
          views.snapshot("v") > snapshot
              && !views.stockRows("SELECT g, total, most FROM v").equals(before);
      if (committed) {
        views.assertRight("v");
      }
      views.refresh("v", committed ? "none" : "incremental");
    }
  }

  @Test
  void ofTwoRefreshesAtOnceOneCommits() {
    insert();
    SparkSession rival = views.newSession();
    var waiting = new AtomicBoolean(true);
    FaultyFileSystem.install(
        (operation, path) -> {
          if (operation == FaultyFileSystem.Operation.CREATE
              && path.contains("/v/manifest/")
              && waiting.getAndSet(false)) {
            CompletableFuture.runAsync(() -> Views.run(rival, "REFRESH MATERIALIZED VIEW v"))
                .join();
          }
        });
    try {
      assertThatThrownBy(() -> views.refreshAll("v"))
          .hasMessageContaining("another run of it committed first");
    } finally {
      FaultyFileSystem.heal();
    }
    views.refresh("v", "none");
  }

  @Test
  void aSourceCanExpireBeRolledBackAndBeMadeAgain() {
    insert();
    insert();
    views.sql(EXPIRE.formatted("t")).refresh("v", "incremental");

    insert();
    views.sql("CALL sys.clear_consumers(table => 't')", EXPIRE.formatted("t"));
    assertThat(views.refresh("v", "full").reason()).contains("has expired");

    views.sql("INSERT OVERWRITE t VALUES (1, 1, 1, 10), (7, 7, 7, 70)").refresh("v", "incremental");
    views.table("t").rollbackTo(views.snapshot("t") - 1);
    elsewhere("INSERT INTO t VALUES (8, 8, 8, 80)");
    assertThat(views.refresh("v", "full").reason()).contains("rolled back");

    elsewhere("DROP TABLE t");
    assertThatThrownBy(() -> views.refreshAll("v")).hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    elsewhere("CREATE TABLE t (x INT, g INT)");
    views.refresh("v", "full");
    elsewhere("INSERT INTO t VALUES (5, 5)");
    views.refresh("v", "incremental");
    elsewhere("CREATE OR REPLACE TABLE t AS SELECT 'one' AS g, 1.5 AS x");
    views.refresh("v", "full");
    elsewhere("TRUNCATE TABLE t");
    views.refresh("v", "incremental");
  }

  @Test
  void aSourcesColumnsCanChange() {
    views.create("every", Views.INCREMENTAL, "SELECT * FROM t");
    elsewhere(
        "ALTER TABLE t RENAME COLUMN y TO z",
        "ALTER TABLE t ADD COLUMN note STRING",
        "INSERT INTO t VALUES (2, 2, 0, 0, 'new')");
    views.refresh("v", "incremental");
    assertThat(views.refresh("every", "full").reason()).contains("other columns");

    elsewhere("ALTER TABLE t RENAME COLUMN x TO y");
    assertThatThrownBy(() -> views.refreshAll("v")).hasMessageContaining("UNRESOLVED_COLUMN");
    elsewhere("ALTER TABLE t RENAME COLUMN z TO x");
    assertThat(views.refresh("v", "full").reason()).contains("has changed");
    // The old snapshot still calls the column z.
    elsewhere("INSERT INTO t VALUES (3, 2, 0, -5, NULL)");
    views.refresh("v", "incremental");

    elsewhere(
        "ALTER TABLE t ALTER COLUMN x TYPE BIGINT",
        "INSERT INTO t VALUES (4, 1, 0, 5000000000, NULL)");
    views.refresh("v", "full");
    elsewhere("DELETE FROM t WHERE k = 4");
    views.refresh("v", "incremental");
  }

  @Test
  void theViewItselfCanBeWrittenRolledBackAndExpired() {
    insert();
    views.refresh("v", "incremental");
    insert();
    views.refresh("v", "incremental");
    views.table("v").rollbackTo(views.snapshot("v") - 1);
    views.refresh("v", "incremental");

    elsewhere("DELETE FROM v WHERE g = 1");
    assertThat(views.refresh("v", "full").reason()).contains("another writer");
    elsewhere("TRUNCATE TABLE v");
    assertThatThrownBy(() -> views.rows("SELECT * FROM v")).hasMessageContaining("Run REFRESH");
    views.refresh("v", "full");

    views.sql(EXPIRE.formatted("v"), "ALTER TABLE v RENAME TO w", "ALTER TABLE w RENAME TO v");
    insert();
    views.refresh("v", "incremental");
  }

  @Test
  void noCopyOfAViewSharesItsPins() {
    assertThatThrownBy(() -> views.sql("CREATE TABLE copy LIKE v"))
        .hasMessageContaining("AS SELECT");
    views.sql("CREATE TABLE copy AS SELECT * FROM v", "DROP TABLE copy");
    assertThat(views.pins("t")).hasSize(1);
  }

  @Test
  void anErrorOnlyInTheChangesMeansAFullRefresh() {
    views
        .create(
            "pairs",
            Views.INCREMENTAL,
            "SELECT a.k, 1 / (a.x - b.y) AS q FROM t a JOIN t b USING (k)")
        .create("mended", Views.INCREMENTAL, "SELECT k, 1 / x AS q FROM t")
        .sql("INSERT INTO t VALUES (1, 1, 0, 5)", "INSERT INTO t VALUES (1, 1, 4, 1)");
    assertThat(views.refresh("pairs", "full").reason()).contains("DIVIDE_BY_ZERO");
    views.refresh("mended", "incremental");
  }

  @Test
  void changesTooManyForTheDriverAreStagedOnExecutors() {
    // These rows compress so well that Spark would take the table for a small one.
    views.spark.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    views
        .sql(
            "CREATE TABLE wide (k BIGINT, text STRING) TBLPROPERTIES ('primary-key'='k', 'bucket'='2')",
            "INSERT INTO wide SELECT id, repeat('a', 20000) FROM range(1500)")
        .create(
            "joined",
            Views.INCREMENTAL,
            "SELECT a.k, a.text, length(b.text) AS n FROM wide a LEFT JOIN wide b ON a.k = b.k + 1")
        .sql("INSERT INTO wide SELECT id, repeat('b', 20001) FROM range(300, 2000)");
    Views.Refreshed done = views.refreshAll("joined").get(0);
    assertThat(done.method()).as(done.reason()).isEqualTo("incremental");
    assertThat(done.rows()).isEqualTo(1700);
    assertThat(views.rows("SELECT left(text, 1), n, count(*) FROM joined GROUP BY ALL"))
        .containsExactly(
            "['a', 20000, 299]", "['a', null, 1]", "['b', 20000, 1]", "['b', 20001, 1699]");
    assertThat(views.spark.sparkContext().getPersistentRDDs().isEmpty()).isTrue();
  }

  private void insert() {
    views.sql("INSERT INTO t VALUES (%d, %d, %d, 0)".formatted(next, next % 3, next));
    next++;
  }

  /** By stock Paimon, behind the back of the session's cache. */
  private void elsewhere(String... statements) {
    for (String statement : statements) {
      Views.run(views.stock, statement);
    }
  }
}
