package dev.spillway.tests.neighbours;

import static org.apache.spark.sql.RowFactory.create;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spillway.examples.CdcPipeline;
import dev.spillway.spark.SpillwayCatalog;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.Submission;
import dev.spillway.tests.cluster.jobs.KafkaCdcJob;
import dev.spillway.tests.storage.BothHalves;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.apache.paimon.utils.SnapshotManager;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Debezium events go through the CDC example once, though its driver is killed in each stream. */
class KafkaIT {
  private static final String ORDER = "{\"id\":%d,\"region\":\"%s\",\"amount\":%d}";
  private static final String EVENT = "{\"op\":\"%s\",\"%s\":%s,\"source\":{\"lsn\":%d}}";

  private final SparkSession stock = TestSpark.stock();
  private final String database = TestSpark.uniqueName("cdc");
  private final Random random = new Random(1);
  private final Map<Long, Row> orders = new HashMap<>();
  private long position;

  @TempDir Path directory;

  @Test
  void everyEventArrivesOnce() throws Exception {
    stock.sql("CREATE DATABASE " + database);
    stock.sql("USE " + database);
    SparkSession spillway = TestSpark.spillway();
    spillway.sql("USE " + database);
    CdcPipeline.createTables(spillway);
    SparkSession.setActiveSession(stock);

    try (var kafka = new KafkaBroker(directory)) {
      for (String name : List.of("orders", "region_totals", "order_details", "region_totals")) {
        send(kafka, 100);
        SnapshotManager snapshots = new BothHalves(stock, "").table(name).snapshotManager();
        Long before = snapshots.latestSnapshotId();
        try (Submission driver = start(kafka)) {
          await()
              .atMost(Duration.ofMinutes(3))
              .pollInterval(Duration.ofMillis(1))
              .failFast(driver::requireRunning)
              .until(() -> !Objects.equals(snapshots.latestSnapshotId(), before));
        }
      }
      try (Submission driver = start(kafka)) {
        driver.awaitSuccess(3);
      }
    }

    for (String name : List.of("orders", "orders_replica", "order_details")) {
      assertThat(rows("SELECT id, region, amount FROM " + name))
          .as(name)
          .containsExactlyInAnyOrderElementsOf(orders.values());
    }
    assertThat(rows("SELECT region, amount, orders FROM region_totals"))
        .containsExactlyInAnyOrderElementsOf(
            rows("SELECT region, sum(amount), count(*) FROM orders GROUP BY region"));
  }

  private void send(KafkaBroker kafka, int events) {
    List<Row> messages = new ArrayList<>();
    for (int i = 0; i < events; i++) {
      long id = random.nextInt(60);
      if (orders.containsKey(id) && random.nextInt(4) == 0) {
        messages.add(create("" + id, event("d", "before", orders.remove(id))));
        messages.add(create("" + id, null));
      } else {
        Row order = create(id, "region-" + random.nextInt(3), random.nextLong(1000));
        messages.add(
            create("" + id, event(orders.put(id, order) == null ? "c" : "u", "after", order)));
      }
    }
    stock
        .createDataFrame(messages, StructType.fromDDL("key STRING, value STRING"))
        .coalesce(1)
        .write()
        .format("kafka")
        .option("kafka.bootstrap.servers", kafka.address())
        .option("topic", "orders")
        .save();
  }

  private String event(String operation, String side, Row order) {
    return EVENT.formatted(
        operation, side, ORDER.formatted(order.get(0), order.get(1), order.get(2)), ++position);
  }

  private Submission start(KafkaBroker kafka) throws IOException {
    return new Submission(directory.resolve(TestSpark.uniqueName("run")))
        .withLibraries(
            "spillway-examples",
            "spark-sql-kafka",
            "spark-token-provider-kafka",
            "kafka-clients",
            "commons-pool2")
        .with("spark.sql.catalog.paimon", SpillwayCatalog.class.getName())
        .start(KafkaCdcJob.class, kafka.address(), database, directory.resolve("checkpoints"));
  }

  private List<Row> rows(String query) {
    return stock.sql(query).collectAsList();
  }
}
