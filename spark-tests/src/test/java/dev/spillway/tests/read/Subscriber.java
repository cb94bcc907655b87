package dev.spillway.tests.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;

/** A streaming query over one checkpoint, which can be run again and again. */
final class Subscriber {
  private final Path checkpoint = TestSpark.localDir().resolve(TestSpark.uniqueName("checkpoint"));
  private final List<List<String>> batches = new CopyOnWriteArrayList<>();
  private Supplier<Dataset<Row>> source;

  Subscriber(Supplier<Dataset<Row>> source) {
    this.source = source;
  }

  /** Reads the table's changelog by path, and proves that Spillway's source does so. */
  static Subscriber of(SqlTable table, String... optionsAndValues) {
    return new Subscriber(
        () -> {
          DataStreamReader reader = table.changelog();
          for (int i = 0; i < optionsAndValues.length; i += 2) {
            reader.option(optionsAndValues[i], optionsAndValues[i + 1]);
          }
          Dataset<Row> changes = reader.load(table.path());
          assertThat(isSpillway(changes)).isTrue();
          return changes;
        });
  }

  static boolean isSpillway(Dataset<Row> stream) {
    var relation = (StreamingRelationV2) stream.queryExecution().analyzed().collectLeaves().head();
    return relation.table() instanceof SparkChangeTable;
  }

  void switchTo(Subscriber other) {
    source = other.source;
  }

  StreamingQuery start(Trigger trigger) throws TimeoutException {
    return source
        .get()
        .writeStream()
        .option("checkpointLocation", checkpoint.toString())
        .trigger(trigger)
        .foreachBatch(
            (Dataset<Row> batch, Long id) -> {
              batches.add(SqlTable.text(batch));
            })
        .start();
  }

  /** Runs until it has caught up, and returns the micro-batches that had rows. */
  List<List<String>> drainBatches() throws Exception {
    start(Trigger.AvailableNow()).awaitTermination();
    return takeBatches();
  }

  List<String> drain() throws Exception {
    return drainBatches().stream().flatMap(List::stream).toList();
  }

  /** Waits for a running query to catch up, and returns the rows since the last call. */
  List<String> await(StreamingQuery query) {
    query.processAllAvailable();
    return takeBatches().stream().flatMap(List::stream).toList();
  }

  /** Leaves the checkpoint as a crash just before the last batch's commit would. */
  void forgetLastCommit() throws IOException {
    Path commits = checkpoint.resolve("commits");
    try (Stream<Path> files = Files.list(commits)) {
      long last =
          files
              .map(file -> file.getFileName().toString())
              .filter(name -> name.matches("[0-9]+"))
              .mapToLong(Long::parseLong)
              .max()
              .orElseThrow();
      Files.delete(commits.resolve(Long.toString(last)));
      Files.deleteIfExists(commits.resolve("." + last + ".crc"));
    }
  }

  private List<List<String>> takeBatches() {
    List<List<String>> taken = batches.stream().filter(batch -> !batch.isEmpty()).toList();
    batches.clear();
    return taken;
  }
}
