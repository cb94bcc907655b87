package dev.spillway.spark.write.exec;

import dev.spillway.arrow.route.Slot;
import dev.spillway.spark.shim.Scala;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;

/** What a write committed, under the names that Paimon's own write node gives its metrics. */
final class CommitMetrics {
  private final SparkContext context;
  private final Map<String, SQLMetric> byName = new HashMap<>();
  private final SQLMetric duration;
  private final SQLMetric insertedRecords;
  private final SQLMetric deletedRecords;
  private final SQLMetric addedFiles;
  private final SQLMetric changelogFiles;
  private final SQLMetric partitions;
  private final SQLMetric buckets;
  private final SQLMetric writers;

  CommitMetrics(SparkContext context) {
    this.context = context;
    duration = SQLMetrics.createTimingMetric(context, "commit duration", 0);
    byName.put("commitDuration", duration);
    insertedRecords = count("insertedRecords", "inserted records");
    deletedRecords = count("deletedRecords", "deleted records");
    addedFiles = count("addedTableFiles", "added table files");
    changelogFiles = count("appendedChangelogFiles", "appended changelog files");
    partitions = count("partitionsWritten", "partitions written");
    buckets = count("bucketsWritten", "buckets written");
    writers = count("numWriters", "writers");
  }

  Map<String, SQLMetric> byName() {
    return byName;
  }

  /** Sets them on the driver, and tells the Spark UI. */
  void report(List<CommitMessage> committed, long commitMillis) {
    Set<Slot> slots = new HashSet<>();
    for (CommitMessage message : committed) {
      DataIncrement added = ((CommitMessageImpl) message).newFilesIncrement();
      if (!added.newFiles().isEmpty()) {
        writers.add(1L);
        slots.add(new Slot(message.partition(), message.bucket(), -1));
      }
      for (DataFileMeta file : added.newFiles()) {
        long retractions = file.deleteRowCount().orElse(0L);
        insertedRecords.add(file.rowCount() - retractions);
        deletedRecords.add(retractions);
      }
      addedFiles.add((long) added.newFiles().size());
      addedFiles.add((long) ((CommitMessageImpl) message).compactIncrement().compactAfter().size());
      changelogFiles.add((long) added.changelogFiles().size());
    }
    duration.set(commitMillis);
    buckets.set((long) slots.size());
    partitions.set(slots.stream().map(Slot::partition).distinct().count());
    SQLMetrics.postDriverMetricUpdates(
        context,
        context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
        Scala.seq(List.copyOf(byName.values())));
  }

  private SQLMetric count(String name, String things) {
    SQLMetric metric = SQLMetrics.createMetric(context, "number of " + things);
    byName.put(name, metric);
    return metric;
  }
}
