package dev.spillway.tests.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.view.Views.Refreshed;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** The statements, and a view as a table among others. */
class ViewStatementsTest {
  private static final String TOTALS = "SELECT g, sum(x) AS total FROM t GROUP BY g";

  private final Views views =
      new Views()
          .sql(
              "CREATE TABLE t (k INT, g STRING, x INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1')",
              "INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (3, NULL, 3)");

  @Test
  void aRefreshIsOneCommitAndSaysWhatItDid() {
    views.create("v", "PARTITIONED BY (G) COMMENT 'as of now' " + Views.INCREMENTAL, TOTALS);
    assertThat(views.table("v").comment()).contains("as of now");
    assertThat(views.jobsOf(() -> views.refreshAll("v"))).isZero();
    views.sql("INSERT INTO t VALUES (4, 'b', 4), (3, 'b', 3)");

    assertThat(
            views.jobsOf(
                () ->
                    assertThat(views.rows("EXPLAIN REFRESH MATERIALIZED VIEW v"))
                        .singleElement()
                        .asString()
                        .contains("'incremental'", "changed rows in")))
        .isZero();
    assertThat(views.pins("t")).containsExactly("[1]");
    assertThat(
            views.rows(
                "SELECT source_version, snapshots_behind, query, last_method FROM spillway_status('"
                    + views.database
                    + "')"))
        .containsExactly("[1, 1, '" + TOTALS + "', 'full']");
    assertThat(
            views.jobsOf(
                () ->
                    assertThat(views.refreshAll("v"))
                        .extracting(Refreshed::rows)
                        .containsExactly(2L)))
        .isEqualTo(3);
    assertThat(views.snapshot("v")).isEqualTo(2);
    assertThat(views.pins("t")).containsExactly("[2]");
    assertThat(views.rows("SELECT * FROM paimon_changes('v', 2)"))
        .satisfiesExactly(
            it -> assertThat(it).startsWith("['b', 7, 'insert'"),
            it -> assertThat(it).startsWith("[null, 3, 'delete'"));

    views.sql("CALL sys.compact(table => 't')");
    assertThat(
            views.jobsOf(() -> assertThat(views.refreshAll("v").get(0).method()).isEqualTo("none")))
        .isZero();
    assertThat(views.pins("t")).containsExactly("[3]");

    views.sql("DELETE FROM t WHERE g = 'a'");
    assertThat(views.refreshAll("v FULL"))
        .containsExactly(new Refreshed(views.database + ".v", "full", "FULL was asked for", 1));
    views.assertRight("v");
    views.sql("/* gone */ drop materialized view `v`;", "DROP MATERIALIZED VIEW IF EXISTS v");
    assertThat(views.pins("t")).isEmpty();
  }

  @Test
  void onlyOtherEnginesSeeHelperColumns() {
    views.create("v", "", TOTALS);
    for (String read :
        List.of(
            "v",
            "v VERSION AS OF 1",
            "IDENTIFIER('v')",
            "v a NATURAL JOIN v b",
            "(SELECT * FROM v) u (g, total)")) {
      assertThat(views.spark.sql("SELECT * FROM " + read).columns())
          .as(read)
          .containsExactly("g", "total");
    }
    String path = views.table("v").location().toString();
    assertThat(views.spark.read().format("paimon").load(path).columns())
        .containsExactly("g", "total");
    assertThat(views.spark.readStream().table("v").columns()).containsExactly("g", "total");
    assertThat(views.spark.readStream().option("readChangeFeed", true).table("v").columns())
        .startsWith("g", "total", "_change_type");
    assertThat(views.rows("SELECT count(*) FROM v")).containsExactly("[2]");
    views.sql(
        "ANALYZE TABLE v COMPUTE STATISTICS FOR ALL COLUMNS",
        "CALL sys.rescale(table => 'v', bucket_num => 2)");
    assertThat(views.stockRows("SELECT * FROM v"))
        .containsExactly("['a', 3, 2, 2]", "[null, 3, 1, 1]");
  }

  @Test
  void otherWritesAreRefused() {
    views.create("v", "", TOTALS);
    for (String write :
        List.of(
            "INSERT INTO v VALUES ('z', 1)",
            "INSERT OVERWRITE v SELECT * FROM v",
            "UPDATE v SET total = 0",
            "DELETE FROM v",
            "MERGE INTO v a USING t ON a.g = t.g WHEN MATCHED THEN DELETE",
            "TRUNCATE TABLE v",
            "ALTER TABLE v DROP COLUMN total",
            "ALTER TABLE v ALTER COLUMN total TYPE STRING",
            "CREATE OR REPLACE TABLE v AS SELECT 1 AS one")) {
      assertThatThrownBy(() -> views.sql(write), write).hasMessageContaining("come from its query");
    }
    Dataset<Row> rows = views.spark.table("v");
    String path = views.table("v").location().toString();
    assertThatThrownBy(() -> rows.writeTo("v").append())
        .hasMessageContaining("come from its query");
    assertThatThrownBy(() -> rows.write().format("paimon").mode("append").save(path))
        .hasMessageContaining("come from its query");
    Map<String, String> txn = Map.of("txnAppId", "app", "txnVersion", "1");
    assertThatThrownBy(() -> rows.write().format("paimon").options(txn).mode("append").save(path))
        .hasMessageContaining("come from its query");
    assertThatThrownBy(
            () ->
                views
                    .spark
                    .readStream()
                    .table("t")
                    .writeStream()
                    .format("paimon")
                    .option("checkpointLocation", path + "-checkpoint")
                    .start(path))
        .hasMessageContaining("come from its query");
    assertThatThrownBy(
            () -> views.sql("ALTER TABLE v SET TBLPROPERTIES ('spillway.view.query'='SELECT 1')"))
        .hasMessageContaining("not one that can be set");
    assertThat(views.snapshot("v")).isEqualTo(1);

    views.sql(
        "ALTER TABLE v SET TBLPROPERTIES ('Spillway.View.Refresh'=' Full ')",
        "INSERT INTO t VALUES (9, 'z', 9)");
    assertThat(views.refresh("v", "full").reason()).contains("is 'full'");
    assertThat(views.pins("t")).isEmpty();
    views.create("v", "", TOTALS).sql("DROP TABLE v");
    assertThat(views.pins("t")).isEmpty();
  }

  @Test
  void mistakesAreExplained() {
    views
        .create("v", "", TOTALS)
        .create("w", "", "SELECT * FROM v")
        .sql("CREATE TEMPORARY VIEW passing AS SELECT 1 AS one");
    Map.ofEntries(
            Map.entry("CREATE MATERIALIZED VIEW v AS SELECT 1", "already exists"),
            Map.entry(
                "CREATE OR REPLACE MATERIALIZED VIEW t AS SELECT 1", "is not a materialized view"),
            Map.entry(
                "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT * FROM w", "cannot read itself"),
            Map.entry(
                "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1 / (x - 1) AS y FROM t",
                "DIVIDE_BY_ZERO"),
            Map.entry(
                "CREATE MATERIALIZED VIEW x AS SELECT 1 / (x - 1) AS y FROM t", "DIVIDE_BY_ZERO"),
            Map.entry(
                "CREATE MATERIALIZED VIEW x AS SELECT * FROM passing", "temporary view passing"),
            Map.entry("CREATE MATERIALIZED VIEW x AS SELECT k, x AS K FROM t", "is taken"),
            Map.entry("CREATE MATERIALIZED VIEW x AS SELECT NULL AS nothing", "Cast the column"),
            Map.entry(
                "CREATE MATERIALIZED VIEW x PARTITIONED BY (day) AS SELECT k FROM t",
                "no column 'day'"),
            Map.entry(
                "CREATE MATERIALIZED VIEW x " + Views.INCREMENTAL + " AS SELECT k FROM t LIMIT 1",
                "a LIMIT"),
            Map.entry(
                "CREATE MATERIALIZED VIEW x TBLPROPERTIES ('spillway.view.refresh'='fast') AS SELECT 1",
                "accepts only"),
            Map.entry(
                "CREATE MATERIALIZED VIEW x TBLPROPERTIES ('spillway.view.refesh'='full') AS SELECT 1",
                "'spillway.view.refresh'"),
            Map.entry(
                "CREATE MATERIALIZED VIEW x TBLPROPERTIES ('ignore-delete'='true') AS SELECT 1",
                "Remove the property"),
            Map.entry(
                "CREATE MATERIALIZED VIEW spark_catalog.default.x AS SELECT 1", "Paimon catalog"),
            Map.entry("CREATE MATERIALIZED VIEW x (k INT)", "AS before its query"),
            Map.entry("REFRESH MATERIALIZED VIEW x", "There is no materialized view"),
            Map.entry("REFRESH MATERIALIZED VIEW v NOW", "goes on with 'NOW'"),
            Map.entry("DROP MATERIALIZED VIEW IF EXISTS t", "is not a materialized view"))
        .forEach(
            (statement, message) ->
                assertThatThrownBy(() -> views.sql(statement), statement)
                    .hasMessageContaining(message));
    views.sql("CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT 1").refresh("v", "none");
    assertThat(views.rows("SHOW TABLES")).noneMatch(row -> row.contains("'x'"));
    assertThat(views.pins("t")).hasSize(1);
  }

  @Test
  void whatHasNoRuleIsRefreshedInFullWithTheReason() {
    Views.run(
        views.spark,
        "CREATE TABLE spark_catalog.default."
            + views.database
            + " USING parquet AS SELECT 1 AS one");
    Map<String, String> reasons =
        new TreeMap<>(
            Map.of(
                "SELECT k FROM t WHERE rand() < 2",
                "calls rand",
                "SELECT k FROM t WHERE k IN (SELECT year(current_date()) * 0 + 1)",
                "calls current_date",
                "SELECT k, one FROM t, spark_catalog.default." + views.database,
                "outside Paimon",
                "SELECT k FROM t VERSION AS OF 1",
                "current rows",
                "SELECT k FROM t ORDER BY x DESC LIMIT 1",
                "a LIMIT",
                "SELECT k, rank() OVER (ORDER BY x) AS r FROM t",
                "window over all rows",
                "SELECT g, count(*) AS n FROM t GROUP BY g",
                "it is cheaper"));
    List<String> queries = List.copyOf(reasons.keySet());
    queries.forEach(query -> views.create("v" + queries.indexOf(query), "", query));
    views.sql("INSERT INTO t VALUES (4, 'b', 4)");
    for (String query : queries) {
      Refreshed done = views.refreshAll("v" + queries.indexOf(query)).get(0);
      assertThat(done.method()).isEqualTo("full");
      assertThat(done.reason()).contains(reasons.get(query));
      assertThat(views.rows("SELECT * FROM v" + queries.indexOf(query)))
          .isEqualTo(views.rows(query));
    }
    assertThat(views.pins("t")).hasSize(1);
  }

  @Test
  void viewsOverViewsAgreeOnTheirSources() {
    views
        .create("totals", Views.INCREMENTAL, TOTALS)
        .create("doubled", Views.INCREMENTAL, "SELECT g, 2 * total AS total FROM totals")
        .create(
            "shares",
            Views.INCREMENTAL,
            "SELECT k, x / total AS share FROM t JOIN doubled USING (g)")
        .sql("INSERT INTO t VALUES (4, 'a', 5)");
    assertThat(views.refreshAll("shares")).extracting(Refreshed::method).containsExactly("none");
    assertThat(views.refreshAll("shares CASCADE"))
        .extracting(it -> it.view().substring(views.database.length()) + " " + it.method())
        .containsExactly(".totals incremental", ".doubled incremental", ".shares incremental");
    assertThat(views.rows("SELECT sum(share) FROM shares")).containsExactly("[0.5]");
    views.assertRight("shares");
  }

  @Test
  void aSqlViewIsPartOfTheQueryAndACacheFollows() {
    String named = "spark_catalog.default.sql_" + views.database;
    String define =
        "CREATE OR REPLACE VIEW "
            + named
            + " AS SELECT k, x FROM lake."
            + views.database
            + ".t WHERE x > ";
    views.sql(define + 1).create("v", Views.INCREMENTAL, "SELECT sum(x) AS total FROM " + named);
    views.sql("CACHE TABLE v", "INSERT INTO t VALUES (4, 'b', 4)");
    assertThat(views.refreshAll("v").get(0).method()).isEqualTo("incremental");
    assertThat(views.rows("SELECT * FROM v")).containsExactly("[9]");
    views.sql(define + 2);
    assertThat(views.refreshAll("v").get(0).reason()).contains("has changed");
    assertThat(views.rows("SELECT * FROM v")).containsExactly("[7]");
    views.sql("DROP MATERIALIZED VIEW v");
  }

  @Test
  void anotherSessionGetsTheSameResult() {
    views.sql("SET TIME ZONE 'Asia/Tokyo'", "SET spark.sql.ansi.enabled=false");
    views.create(
        "v",
        Views.INCREMENTAL,
        "SELECT k, hour(timestamp_seconds(x)) AS h, CAST(g AS INT) AS n FROM t");
    views.sql("INSERT INTO t VALUES (4, 'b', 3600)");
    SparkSession other = views.newSession();
    for (String statement :
        List.of(
            "USE default",
            "CREATE TEMPORARY VIEW t AS SELECT 0 AS k, '0' AS g, 0 AS x",
            "SET `spark.paimon.scan.snapshot-id`=1",
            "SET spark.spillway.write.txnAppId=job",
            "SET spark.spillway.write.txnVersion=1")) {
      Views.run(other, statement);
    }
    for (String how : List.of("incremental", "full")) {
      String statement =
          "REFRESH MATERIALIZED VIEW "
              + views.database
              + ".v"
              + (how.equals("full") ? " FULL" : "");
      assertThat(Views.run(other, statement).get(0).getString(1)).isEqualTo(how);
      assertThat(views.stockRows("SELECT * FROM v"))
          .containsExactly("[1, 9, null]", "[2, 9, null]", "[3, 9, null]", "[4, 10, null]");
    }
  }
}
