package dev.spillway.tests.storage;

import static dev.spillway.tests.probes.SpillingTable.checksum;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.probes.Replica;
import dev.spillway.tests.probes.SpillingTable;
import dev.spillway.tests.write.TableFiles;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Uses the writer and the change reader in the current catalog and database of a session.
 *
 * @param checkpoints a directory, on any file system that Spark can reach
 */
public record BothHalves(SparkSession spark, String checkpoints) {
  public void check() throws Exception {
    spark.conf().set("spark.spillway.write.strict", true);
    checkSpillingInsert();
    checkChanges();
  }

  /** A stream into a path, whose sink keeps its own records beside Spark's checkpoint. */
  public void checkSink() throws Exception {
    spark.sql("CREATE TABLE log (kind STRING, k BIGINT, v STRING) USING paimon");
    spark
        .readStream()
        .format("paimon")
        .option("read.changelog", true)
        .load(table("keyed").location().toString())
        .withColumnRenamed("rowkind", "kind")
        .writeStream()
        .format("paimon")
        .option("checkpointLocation", checkpoints + "/sink")
        .trigger(Trigger.AvailableNow())
        .start(table("log").location().toString())
        .awaitTermination();
    spark.sql("REFRESH TABLE log");
    assertThat(checksum(spark.table("log").drop("kind"))).isEqualTo(checksum(spark.table("keyed")));
    assertWrittenBySpillway("log");
  }

  /** A stored changelog, and a view of its table. */
  public void checkLookupAndView() throws Exception {
    spark.sql(
        "CREATE TABLE stored (k BIGINT, v BIGINT) TBLPROPERTIES ('primary-key'='k', 'bucket'='2', 'changelog-producer'='lookup')");
    spark.sql("INSERT INTO stored SELECT id, 1 FROM range(100)");
    spark.sql(
        "CREATE MATERIALIZED VIEW total TBLPROPERTIES ('spillway.view.refresh'='incremental') AS SELECT sum(v) AS v FROM stored");
    spark.sql("INSERT INTO stored SELECT id, 2 FROM range(90, 110)");

    assertThat(spark.sql("REFRESH MATERIALIZED VIEW total").first().getString(1))
        .isEqualTo("incremental");
    assertThat(spark.table("total").first().getLong(0)).isEqualTo(130);
    assertThat(
            spark
                .read()
                .option("incremental-between", "2,4")
                .option("incremental-between-scan-mode", "changelog")
                .table("`stored$audit_log`")
                .groupBy("rowkind")
                .count()
                .collectAsList())
        .extracting(row -> row.mkString(" "))
        .containsExactlyInAnyOrder("+I 10", "-U 10", "+U 10");
    assertWrittenBySpillway("stored");
  }

  private void checkSpillingInsert() throws Exception {
    SpillingTable.PARTITIONED.create(spark, "events");
    SpillingTable.rows(spark).writeTo("events").append();
    assertThat(checksum(spark.table("events"))).isEqualTo(checksum(SpillingTable.rows(spark)));
    assertWrittenBySpillway("events");
  }

  private void checkChanges() throws Exception {
    spark.sql(
        """
        CREATE TABLE keyed (k BIGINT, v STRING) USING paimon
        TBLPROPERTIES ('primary-key'='k', 'bucket'='2', 'changelog-producer'='on-read')""");
    var replica = new Replica();
    spark.sql("INSERT INTO keyed SELECT id, 'first' FROM range(100)");
    follow(replica);
    spark.sql("INSERT INTO keyed SELECT id, 'second' FROM range(90, 110)");
    assertWrittenBySpillway("keyed");
    spark.sql("DELETE FROM keyed WHERE k < 5");
    follow(replica);

    replica.requireEqualTo(spark.table("keyed"));
    assertThat(spark.table("keyed").count()).isEqualTo(105);
    assertThat(
            spark
                .sql(
                    """
                    SELECT concat(_change_type, ' ', count(*)) FROM paimon_changes('keyed', 2)
                    GROUP BY _change_type""")
                .collectAsList())
        .extracting(row -> row.getString(0))
        .containsExactlyInAnyOrder(
            "insert 10", "update_preimage 10", "update_postimage 10", "delete 5");
  }

  private void follow(Replica replica) throws Exception {
    spark
        .readStream()
        .option("read.changelog", true)
        .option("consumer-id", "replica")
        .table("keyed")
        .writeStream()
        .option("checkpointLocation", checkpoints + "/replica")
        .trigger(Trigger.AvailableNow())
        .foreachBatch(replica)
        .start()
        .awaitTermination();
  }

  private void assertWrittenBySpillway(String name) throws Exception {
    FileStoreTable table = table(name);
    assertThat(TableFiles.writtenAfter(table, 0))
        .isNotEmpty()
        .allMatch(file -> TableFiles.isSpillways(table, file));
  }

  public FileStoreTable table(String name) throws Exception {
    var catalogs = spark.sessionState().catalogManager();
    var table =
        ((TableCatalog) catalogs.currentCatalog())
            .loadTable(Identifier.of(catalogs.currentNamespace(), name));
    return (FileStoreTable) ((SparkTable) table).getTable();
  }
}
