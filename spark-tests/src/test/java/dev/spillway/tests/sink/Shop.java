package dev.spillway.tests.sink;

import static org.assertj.core.api.Assertions.assertThatCode;

import dev.spillway.tests.TestSpark;
import java.util.List;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.options.ExpireConfig;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;

/** Three orders in a {@link Lake}, and the tables that pipelines keep from them. */
final class Shop {
  static final String ORDER = "(id INT, customer INT, amount BIGINT)";
  static final String BY_ID = "primary-key=id; bucket=1";
  static final String SUMMING =
      "bucket=1; merge-engine=aggregation; fields.amount.aggregate-function=sum";

  final Lake lake;
  final String orders;

  Shop(Lake lake) {
    this(lake, BY_ID);
  }

  Shop(Lake lake, String options) {
    this.lake = lake;
    this.orders = lake.create(ORDER, options);
    sql("INSERT INTO %s VALUES (1, 10, 100), (2, 10, 50), (3, 20, 70)");
  }

  /** Runs statements in which {@code %s} stands for the orders. */
  void sql(String... statements) {
    for (String statement : statements) {
      lake.sql(statement.replace("%s", orders));
    }
  }

  Dataset<Row> feed() {
    return lake.changesOf(orders);
  }

  String replica() {
    return lake.create(ORDER, BY_ID);
  }

  String sums() {
    return lake.create("(customer INT, amount BIGINT)", "primary-key=customer; " + SUMMING);
  }

  List<String> recomputedSums() {
    return lake.query("SELECT customer, sum(amount) FROM " + orders + " GROUP BY 1");
  }

  /** Catches up from the checkpoint of this name, with write options such as "resync=true". */
  void run(Dataset<Row> stream, String table, String checkpoint, String... options)
      throws Exception {
    var writer = lake.writer(stream, table + checkpoint).trigger(Trigger.AvailableNow());
    for (String option : options) {
      String[] parts = option.split("=", 2);
      writer =
          parts[0].equals("mode") ? writer.outputMode(parts[1]) : writer.option(parts[0], parts[1]);
    }
    writer.toTable(table).awaitTermination();
  }

  Dataset<Row> changes(String range) {
    return lake.sql("SELECT * FROM paimon_changes('%s', %s)".formatted(orders, range));
  }

  static DataFrameWriter<Row> saving(Dataset<Row> rows) {
    return rows.write().format("paimon").mode("append");
  }

  /** Leaves no file that the latest snapshot and the tags do not need. */
  static void forgetThePast(String table) {
    keepOneSnapshot(table);
    assertThatCode(() -> new LocalOrphanFilesClean(TestSpark.table(table), Long.MAX_VALUE).clean())
        .doesNotThrowAnyException();
  }

  static void keepOneSnapshot(String table) {
    var one = ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build();
    TestSpark.table(table).newExpireSnapshots().config(one).expire();
  }
}
