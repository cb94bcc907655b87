package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.Submission;
import dev.spillway.tests.cluster.jobs.ConnectJob;
import dev.spillway.tests.write.TableFiles;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs {@code -Dspillway.sparkHome}: the server comes with a Spark distribution. */
class ConnectIT {
  @TempDir Path directory;

  @Test
  void aWriteABatchFeedAStreamAndAView() throws Exception {
    int port = Servers.freePort();
    try (Submission driver =
        new Submission(directory)
            .with("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin")
            .with("spark.connect.grpc.binding.address", Servers.HOST)
            .with("spark.connect.grpc.binding.port", String.valueOf(port))) {
      driver.start(ConnectJob.class, port, directory.resolve("checkpoint")).awaitSuccess(5);
    }

    SparkSession stock = TestSpark.stock();
    assertThat(stock.table("connect_replica").collectAsList())
        .hasSize(95)
        .containsExactlyInAnyOrderElementsOf(stock.table("connect_source").collectAsList());
    assertThat(stock.sql("SELECT v, n FROM connect_view").collectAsList())
        .extracting(row -> row.mkString(" "))
        .containsExactlyInAnyOrder("new 10", "old 85");
    assertThat(
            stock
                .sql("SELECT sum(changelog_record_count) FROM `connect_replica$snapshots`")
                .first()
                .getLong(0))
        .isGreaterThanOrEqualTo(95);
    for (FileStoreTable table :
        List.of(TestSpark.table("connect_source"), TestSpark.table("connect_replica"))) {
      assertThat(TableFiles.writtenAfter(table, 0))
          .isNotEmpty()
          .allMatch(file -> TableFiles.isSpillways(table, file));
    }
  }
}
