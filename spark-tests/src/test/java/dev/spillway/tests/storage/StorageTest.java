package dev.spillway.tests.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.paimon.spark.SparkGenericCatalog;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StorageTest {
  private final SparkSession spark = TestSpark.spillway();
  @TempDir Path directory;

  @Test
  void hdfs() throws Exception {
    // The minicluster listens only on the loopback interface.
    try (var cluster =
        new MiniDFSCluster.Builder(new Configuration(), directory.toFile()).build()) {
      String root = cluster.getURI().toString();
      use("on_hdfs", SparkCatalog.class, Map.of("warehouse", root + "/warehouse"));
      var halves = new BothHalves(spark, root + "/checkpoints");
      halves.check();
      halves.checkSink();
      assertThat(halves.table("keyed").location().toUri()).hasScheme("hdfs");
    }
  }

  @Test
  void jdbcCatalogWithItsLock() throws Exception {
    String url = "jdbc:sqlite:" + directory.resolve("catalog.db");
    use(
        "in_jdbc",
        SparkCatalog.class,
        Map.of(
            "metastore",
            "jdbc",
            "uri",
            url,
            "lock.enabled",
            "true",
            "warehouse",
            directory.resolve("warehouse").toString()));
    new BothHalves(spark, directory.toString()).check();

    try (var connection = DriverManager.getConnection(url);
        var tables =
            connection.createStatement().executeQuery("SELECT count(*) FROM paimon_tables")) {
      assertThat(tables.next()).isTrue();
      assertThat(tables.getInt(1)).isEqualTo(2);
    }
  }

  @Test
  void anIdleStreamAsksAJdbcCatalogNothing() throws Exception {
    try (var database = new CountedSqlite(directory.resolve("catalog.db"))) {
      String warehouse = directory.resolve("warehouse").toString();
      use(
          "counted",
          SparkCatalog.class,
          Map.of(
              "metastore",
              "jdbc",
              "uri",
              CountedSqlite.URL,
              "lock.enabled",
              "false",
              "warehouse",
              warehouse));
      spark.sql("CREATE TABLE t (k INT, v INT) TBLPROPERTIES ('primary-key'='k')");
      spark.sql("INSERT INTO t VALUES (1, 1)");
      String seen = TestSpark.uniqueName("seen");
      StreamingQuery query =
          spark
              .readStream()
              .option("readChangeFeed", "true")
              .table("t")
              .writeStream()
              .format("memory")
              .queryName(seen)
              .start();
      try {
        query.processAllAvailable();
        assertThat(spark.table(seen).count()).isOne();
        int before = database.calls();
        assertThat(before).isPositive();
        for (int trigger = 0; trigger < 10; trigger++) {
          query.processAllAvailable();
        }
        assertThat(database.calls()).isEqualTo(before);
      } finally {
        query.stop();
      }
    }
  }

  @Test
  void genericCatalogBesideSparksOwnTables() throws Exception {
    use(
        "spark_catalog",
        SparkGenericCatalog.class,
        Map.of("warehouse", directory.resolve("warehouse").toString()));
    new BothHalves(spark, directory.toString()).check();

    String plain = TestSpark.uniqueName("plain");
    spark.sql("CREATE TABLE " + plain + " USING parquet AS SELECT * FROM keyed");
    spark.sql("INSERT INTO " + plain + " SELECT * FROM keyed");
    assertThat(spark.table(plain).count()).isEqualTo(2 * spark.table("keyed").count());
    spark.sql("DROP TABLE " + plain);
  }

  private void use(String catalog, Class<?> type, Map<String, String> options) {
    String prefix = "spark.sql.catalog." + catalog;
    spark.conf().set(prefix, type.getName());
    options.forEach((key, value) -> spark.conf().set(prefix + "." + key, value));
    spark.sql("USE " + catalog + ".default");
  }
}
