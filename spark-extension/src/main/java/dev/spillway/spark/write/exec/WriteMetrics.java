package dev.spillway.spark.write.exec;

import dev.spillway.arrow.write.WriteStats;
import java.io.Serializable;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;

/** What the Spark UI shows on the write node. Tasks add to it. */
final class WriteMetrics implements Serializable {
  /** Tells Spark to leave tasks that report nothing out of the minimum and the median. */
  private static final long UNSET = -1;

  private final SQLMetric rows;
  private final SQLMetric files;
  private final SQLMetric bytes;
  private final SQLMetric spills;
  private final SQLMetric spilledBytes;
  private final SQLMetric peakMemory;
  private final SQLMetric encodeTime;

  WriteMetrics(SparkContext context) {
    rows = SQLMetrics.createMetric(context, "number of output rows");
    files = SQLMetrics.createMetric(context, "number of written files");
    bytes = SQLMetrics.createSizeMetric(context, "written output", UNSET);
    spills = SQLMetrics.createMetric(context, "number of spills");
    spilledBytes = SQLMetrics.createSizeMetric(context, "spill size", UNSET);
    peakMemory = SQLMetrics.createSizeMetric(context, "peak memory", UNSET);
    encodeTime = SQLMetrics.createNanoTimingMetric(context, "encode time", UNSET);
  }

  void add(WriteStats task) {
    rows.add(task.rows());
    files.add(task.files());
    bytes.add(task.bytes());
    spills.add(task.spillCount());
    spilledBytes.add(task.spilledBytes());
    peakMemory.add(task.peakMemory());
    encodeTime.add(task.encodeNanos());
  }

  Map<String, SQLMetric> byName() {
    return Map.of(
        "numOutputRows", rows,
        "numFiles", files,
        "numOutputBytes", bytes,
        "numSpills", spills,
        "spillSize", spilledBytes,
        "peakMemory", peakMemory,
        "encodeTime", encodeTime);
  }
}
