package dev.spillway.spark.shim;

import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.streaming.IncrementalExecution;
import org.apache.spark.sql.execution.streaming.sources.WriteToMicroBatchDataSourceV1;
import org.apache.spark.sql.streaming.OutputMode;

/**
 * What Spark knows of the micro-batch that it hands to a sink. No rule is shown these.
 *
 * @param plannedAt Spark's timestamp of the batch, which a replay keeps and a new plan does not
 */
public record MicroBatch(
    String queryId, long plannedAt, OutputMode outputMode, Map<String, String> options) {
  public static MicroBatch of(Dataset<Row> batch) {
    var execution = (IncrementalExecution) batch.queryExecution();
    var write = (WriteToMicroBatchDataSourceV1) execution.logical();
    return new MicroBatch(
        write.queryId(),
        execution.offsetSeqMetadata().batchTimestampMs(),
        write.outputMode(),
        Scala.map(write.writeOptions()));
  }
}
