package dev.spillway.spark.shim;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.streaming.StreamExecution;
import org.apache.spark.sql.execution.streaming.sources.ForeachBatchSink;
import org.apache.spark.sql.execution.streaming.sources.WriteToMicroBatchDataSourceV1;
import org.apache.spark.sql.streaming.OutputMode;

/** A streaming query as it runs. Spark shows none of this to a source, or to a write in a batch. */
public final class RunningQuery {
  private final StreamExecution execution;

  private RunningQuery(StreamExecution execution) {
    this.execution = execution;
  }

  /** The query whose thread this is. */
  public static RunningQuery current(SparkSession session) {
    String id = session.sparkContext().getLocalProperty(StreamExecution.QUERY_ID_KEY());
    return new RunningQuery(
        Objects.requireNonNull(
            session.sharedState().activeStreamingQueries().get(UUID.fromString(id))));
  }

  /** The query that gave these rows to its {@code foreachBatch} function, if one did. */
  public static Optional<RunningQuery> behind(LogicalPlan leaf) {
    if (!(leaf instanceof LogicalRDD rows
        && rows.otherCopyArgs().head() instanceof SparkSession session)) {
      return Optional.empty();
    }
    // Each query has a session of its own, so no other query's plan is touched.
    return session.sharedState().activeStreamingQueries().values().stream()
        .filter(query -> query.sink() instanceof ForeachBatchSink && query.lastExecution() != null)
        .filter(query -> query.lastExecution().sparkSession().equals(session))
        .filter(query -> query.lastExecution().toRdd().equals(rows.rdd()))
        .findAny()
        .map(RunningQuery::new);
  }

  public String id() {
    return execution.id().toString();
  }

  public LogicalPlan plan() {
    return write().child();
  }

  public Map<String, String> options() {
    return Scala.map(write().writeOptions());
  }

  public OutputMode outputMode() {
    return execution.outputMode();
  }

  /** The last batch that the checkpoint has as finished, or -1. */
  public long lastFinishedBatch() {
    return Scala.optional(execution.commitLog().getLatestBatchId())
        .map(Long.class::cast)
        .orElse(-1L);
  }

  /** The offset at which the current batch starts. */
  public String start(MicroBatchStream source) {
    return Scala.optional(execution.committedOffsets().get(source))
        .orElseGet(source::initialOffset)
        .json();
  }

  /** The offset at which it ends. */
  public String end(MicroBatchStream source) {
    return Scala.optional(execution.availableOffsets().get(source))
        .map(Offset::json)
        .orElseGet(() -> start(source));
  }

  private WriteToMicroBatchDataSourceV1 write() {
    return (WriteToMicroBatchDataSourceV1) execution.logicalPlan();
  }
}
