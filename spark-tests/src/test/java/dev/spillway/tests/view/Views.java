package dev.spillway.tests.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.write.Twins;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.optimizer.PushDownLeftSemiAntiJoin;

/** A database of its own, which Spillway reaches through {@link FaultyFileSystem}. */
final class Views {
  static final String INCREMENTAL =
      "TBLPROPERTIES ('spillway.view.refresh'='incremental', 'commit.max-retries'='1')";

  private static final AtomicInteger GROUPS = new AtomicInteger();

  final String database;
  final SparkSession spark;
  final SparkSession stock = TestSpark.stock();
  private final Map<String, String> queries = new HashMap<>();

  /** A row of a refresh's result. */
  record Refreshed(String view, String method, String reason, long rows) {}

  Views() {
    database = TestSpark.uniqueName("views");
    stock.sql("CREATE DATABASE " + database);
    stock.sql("USE " + database);
    spark = newSession();
  }

  /** With Paimon's cache of tables, which is on by default. */
  SparkSession newSession() {
    SparkSession session = TestSpark.spillway();
    session.conf().set("fs.faulty.impl", FaultyFileSystem.class.getName());
    session.conf().set("spark.sql.catalog.lake", SparkCatalog.class.getName());
    session.conf().set("spark.sql.catalog.lake.warehouse", "faulty:" + TestSpark.warehouse());
    session.conf().set("spark.spillway.write.strict", true);
    session.sql("USE lake." + database);
    return session;
  }

  Views sql(String... statements) {
    for (String statement : statements) {
      run(spark, statement);
    }
    return this;
  }

  static List<Row> run(SparkSession session, String statement) {
    SparkSession.setActiveSession(session);
    return session.sql(statement).collectAsList();
  }

  List<String> rows(String query) {
    SparkSession.setActiveSession(spark);
    return Twins.rows(spark, query);
  }

  List<String> stockRows(String query) {
    SparkSession.setActiveSession(stock);
    return Twins.rows(stock, query);
  }

  /** Creates or replaces a view, and remembers its query. */
  Views create(String view, String clauses, String query) {
    sql("CREATE OR REPLACE MATERIALIZED VIEW " + view + " " + clauses + " AS " + query);
    queries.put(view, query);
    return this;
  }

  List<Refreshed> refreshAll(String arguments) {
    return run(spark, "REFRESH MATERIALIZED VIEW " + arguments).stream()
        .map(
            row ->
                new Refreshed(row.getString(0), row.getString(1), row.getString(2), row.getLong(3)))
        .toList();
  }

  /** Refreshes a view, which must go this way and give the rows of its query. */
  Refreshed refresh(String view, String method) {
    Refreshed done = refreshAll(view).get(0);
    assertThat(done.method()).as("%s for %s", done, queries.get(view)).isEqualTo(method);
    assertRight(view);
    return done;
  }

  void assertRight(String view) {
    String query = Objects.requireNonNull(queries.get(view));
    assertThat(rows("SELECT * FROM " + view)).as(query).isEqualTo(stockRows(query));
  }

  FileStoreTable table(String name) {
    var catalog = (SparkCatalog) stock.sessionState().catalogManager().catalog("paimon");
    try {
      return (FileStoreTable) catalog.paimonCatalog().getTable(Identifier.create(database, name));
    } catch (Catalog.TableNotExistException e) {
      throw new IllegalArgumentException(name, e);
    }
  }

  long snapshot(String table) {
    return table(table).latestSnapshot().map(Snapshot::id).orElse(0L);
  }

  /** The snapshots at which consumers hold the table. */
  List<String> pins(String table) {
    return stockRows("SELECT next_snapshot_id FROM `" + table + "$consumers`");
  }

  int jobsOf(Runnable work) {
    SparkContext context = spark.sparkContext();
    String group = "views-" + GROUPS.incrementAndGet();
    context.setJobGroup(group, group, false);
    try {
      work.run();
      context.listenerBus().waitUntilEmpty();
      return context.statusTracker().getJobIdsForGroup(group).length;
    } catch (java.util.concurrent.TimeoutException e) {
      throw new IllegalStateException(e);
    } finally {
      context.clearJobGroup();
    }
  }

  /**
   * Runs work whose storage fails from the given change of a file on. Says whether it got there.
   */
  static boolean killedAt(int step, Runnable work) {
    var steps = new AtomicInteger();
    FaultyFileSystem.install(
        (operation, path) -> {
          boolean changes =
              operation == FaultyFileSystem.Operation.CREATE
                  || operation == FaultyFileSystem.Operation.RENAME;
          if ((changes ? steps.incrementAndGet() : steps.get()) > step) {
            throw new IOException("killed before " + operation + " of " + path);
          }
        });
    try {
      work.run();
    } catch (Exception failure) {
      if (steps.get() <= step) {
        throw failure;
      }
    } finally {
      FaultyFileSystem.heal();
    }
    return steps.get() > step;
  }

  Views interpreting() {
    for (SparkSession session : List.of(spark, stock)) {
      // Under spark.testing, this rule trips an assertion of Spark's on any V2 table.
      TestSpark.interpreting(session)
          .conf()
          .set("spark.sql.optimizer.excludedRules", PushDownLeftSemiAntiJoin.ruleName());
    }
    return this;
  }
}
