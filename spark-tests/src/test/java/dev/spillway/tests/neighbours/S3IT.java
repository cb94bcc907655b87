package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.spark.SpillwayCatalog;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.KilledDrivers;
import dev.spillway.tests.storage.BothHalves;
import dev.spillway.tests.write.TableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.SupportsAdmissionControl;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables and checkpoints on an object store, where no rename is atomic. */
class S3IT {
  private static final String KEYED =
      "CREATE TABLE %s (k BIGINT, v BIGINT) TBLPROPERTIES ('primary-key'='k', %s)";

  /** The commit guard reads two snapshots and their manifests, which stock does not. */
  private static final int GUARD_REQUESTS = 25;

  @TempDir static Path directory;
  private static S3Server s3;

  private final String root = S3Server.BUCKET + "/" + TestSpark.uniqueName("test");
  private final Map<String, String> settings = settings();
  private final SparkSession stock = on(TestSpark.stock(), SparkCatalog.class);
  private final SparkSession spark = on(TestSpark.spillway(), SpillwayCatalog.class);

  @BeforeAll
  static void startServer() throws Exception {
    s3 = new S3Server(directory);
  }

  @AfterAll
  static void stopServer() {
    s3.close();
  }

  @Test
  void writesAndTheChangeFeed() throws Exception {
    var halves = new BothHalves(spark, root + "/checkpoints");
    halves.check();
    halves.checkSink();
    halves.checkLookupAndView();
    assertThat(halves.table("keyed").location().toUri()).hasScheme("s3a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"'bucket'='2'", "'deletion-vectors.enabled'='true'"})
  void compactionAndIdempotentWrites(String options) throws Exception {
    spark.sql(
        KEYED.formatted(
            "sums",
            options + ", 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum'"));
    for (int version : List.of(1, 2, 2, 1, 3)) {
      spark
          .range(100)
          .selectExpr("id", "1L")
          .write()
          .option("txnAppId", "a/b c")
          .option("txnVersion", version)
          .insertInto("sums");
    }
    spark.sql("CALL sys.compact(table => 'sums')");

    SparkSession.setActiveSession(stock);
    assertThat(stock.sql("SELECT count(*), min(v), max(v) FROM sums").first())
        .isEqualTo(RowFactory.create(100L, 3L, 3L));
    FileStoreTable table = new BothHalves(stock, root).table("sums");
    assertThat(TableFiles.live(table))
        .isNotEmpty()
        .allMatch(file -> file.level() > 0 && TableFiles.isSpillways(table, file));
  }

  @Test
  void aKilledDriverDeliversEveryChangeOnce() throws Exception {
    new KilledDrivers(
            stock,
            directory.resolve("killed"),
            root + "/checkpoint",
            driver -> {
              driver
                  .withLibraries("hadoop-aws", "bundle-")
                  .with("spark.sql.defaultCatalog", "on_s3")
                  .with("spark.sql.catalog.on_s3", SpillwayCatalog.class.getName())
                  .withLibraries("sqlite-jdbc");
              settings.forEach(
                  (key, value) ->
                      driver.with(key.startsWith("fs.") ? "spark.hadoop." + key : key, value));
            })
        .check(KilledDrivers.Target.SUMS_WITH_VECTORS, 2, 1);
  }

  @Test
  void aWriteMakesNoMoreRequestsThanStocksAndTheGuards() throws Exception {
    assertThat(requestsOfAnUpsert(spark, "ours"))
        .isPositive()
        .isLessThanOrEqualTo(requestsOfAnUpsert(stock, "stocks") + GUARD_REQUESTS);
  }

  @Test
  void aStreamMakesNoMoreRequestsThanStocks() throws Exception {
    StreamCost ours = costOfAStream(spark, "on-read");
    StreamCost stocks = costOfAStream(stock, "lookup");
    assertThat(ours.warmBatch()).isPositive().isLessThanOrEqualTo(stocks.warmBatch());
    assertThat(ours.idleTrigger()).isLessThanOrEqualTo(stocks.idleTrigger());
  }

  @ParameterizedTest
  @ValueSource(ints = {100_000, 2_000_000})
  void aScanMakesNoMoreRequestsThanStocks(int rows) throws Exception {
    spark.sql(
        """
        CREATE TABLE scanned AS
        SELECT id, pmod(xxhash64(id), 50000) AS code, xxhash64(id, 1) AS a, id %% 7 AS b, md5(string(id)) AS c
        FROM range(0, %d, 1, 1)"""
            .formatted(rows));
    String all = "SELECT max(id), max(code), max(a), max(b), max(c) FROM scanned WHERE %s";

    for (String filter : List.of("id + 1 > 0", "code = 7", "id = 77")) {
      long ours = requestsOf(spark, all.formatted(filter));
      long stocks = requestsOf(stock, all.formatted(filter));
      System.out.printf(
          "Requests for %d rows where %s: %d, and stock %d%n", rows, filter, ours, stocks);
      assertThat(ours).as(filter).isPositive().isLessThanOrEqualTo(stocks);
    }
  }

  private static long requestsOf(SparkSession session, String query) throws IOException {
    SparkSession.setActiveSession(session);
    long before = s3.requests();
    session.sql(query).collectAsList();
    return s3.requests() - before;
  }

  private long requestsOfAnUpsert(SparkSession session, String table) throws IOException {
    SparkSession.setActiveSession(session);
    session.sql(KEYED.formatted(table, "'bucket'='2'"));
    upsert(session, table, 1);
    return requestsOf(session, upsertOf(table, 2));
  }

  private record StreamCost(long warmBatch, long idleTrigger) {}

  /** Drives the source as Spark does, one call at a time, so that no poll blurs the counts. */
  private StreamCost costOfAStream(SparkSession session, String producer) throws Exception {
    SparkSession.setActiveSession(session);
    String table = TestSpark.uniqueName("followed");
    session.sql(KEYED.formatted(table, "'bucket'='2', 'changelog-producer'='" + producer + "'"));
    upsert(session, table, 0);
    var relation =
        (StreamingRelationV2)
            session
                .readStream()
                .format("paimon")
                .option("read.changelog", true)
                .load(new BothHalves(session, root).table(table).location().toString())
                .queryExecution()
                .analyzed()
                .collectLeaves()
                .head();
    MicroBatchStream source =
        ((SupportsRead) relation.table())
            .newScanBuilder(relation.extraOptions())
            .build()
            .toMicroBatchStream(directory.resolve(table).toString());
    Offset offset = trigger(session, source, source.initialOffset());
    long warmBatch = 0;
    for (int value = 1; value <= 2; value++) {
      upsert(session, table, value);
      long before = s3.requests();
      offset = trigger(session, source, offset);
      warmBatch = s3.requests() - before;
    }
    trigger(session, source, offset);
    long before = s3.requests();
    trigger(session, source, offset);
    var cost = new StreamCost(warmBatch, s3.requests() - before);
    source.stop();
    return cost;
  }

  private static Offset trigger(SparkSession session, MicroBatchStream source, Offset start) {
    var limited = (SupportsAdmissionControl) source;
    Offset end = limited.latestOffset(start, limited.getDefaultReadLimit());
    if (end == null || end.equals(start)) {
      return start;
    }
    PartitionReaderFactory readers = source.createReaderFactory();
    JavaSparkContext.fromSparkContext(session.sparkContext())
        .parallelize(List.of(source.planInputPartitions(start, end)))
        .foreach(
            split -> {
              try (PartitionReader<?> reader =
                  readers.supportColumnarReads(split)
                      ? readers.createColumnarReader(split)
                      : readers.createReader(split)) {
                while (reader.next()) {
                  reader.get();
                }
              }
            });
    source.commit(end);
    return end;
  }

  private static void upsert(SparkSession session, String table, int value) {
    session.sql(upsertOf(table, value));
  }

  private static String upsertOf(String table, int value) {
    return "INSERT INTO %s SELECT id, %d FROM range(2000)".formatted(table, value);
  }

  /** A JDBC catalog, whose lock makes commits safe without an atomic rename. */
  private Map<String, String> settings() {
    Map<String, String> all = new HashMap<>(s3.settings());
    Map.of(
            "metastore",
            "jdbc",
            "uri",
            "jdbc:sqlite:"
                + directory.resolve(TestSpark.uniqueName("catalog"))
                + "?journal_mode=WAL",
            // A killed driver can leave the lock taken, for this long.
            "lock-acquire-timeout",
            "10 s",
            "lock.enabled",
            "true",
            "cache-enabled",
            "false",
            "warehouse",
            root + "/warehouse")
        .forEach((key, value) -> all.put("spark.sql.catalog.on_s3." + key, value));
    return all;
  }

  private SparkSession on(SparkSession session, Class<?> catalog) {
    settings.forEach(session.conf()::set);
    session.conf().set("spark.sql.catalog.on_s3", catalog.getName());
    session.sql("USE on_s3.default");
    return session;
  }
}
