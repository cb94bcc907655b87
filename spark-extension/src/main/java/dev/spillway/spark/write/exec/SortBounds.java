package dev.spillway.spark.write.exec;

import dev.spillway.arrow.record.ClusterOrder;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.shuffle.RangeSample;
import dev.spillway.spark.vector.Ingest;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.commons.lang3.function.Failable;
import org.apache.paimon.types.RowType;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.execution.SparkPlan;

/** Runs a sorted write's query once beforehand, to cut its rows into ranges of about one size. */
final class SortBounds {
  private static final int KEYS_FOR_A_RANGE = 300;
  private static final int MOST_KEYS = 1_000_000;

  private SortBounds() {}

  /** Empty if the write is not sorted. */
  static List<byte[]> of(SparkPlan child, Input input, int ranges) {
    Routing routing = input.write().routing();
    ClusterOrder order = routing.order();
    if (order == null || ranges == 1) {
      return List.of();
    }
    RowType type = routing.input().type();
    List<byte[]> samples =
        child.supportsColumnar()
            ? sample(input.batchesOf(child), type, order, ranges, Ingest::addAll)
            : sample(child.execute(), type, order, ranges, Ingest::add);
    return Failable.get(() -> RangeSample.boundsOf(samples, ranges));
  }

  private interface Feed<T> extends Serializable {
    void feed(Ingest ingest, T item) throws IOException;
  }

  private static <T> List<byte[]> sample(
      RDD<T> items, RowType type, ClusterOrder order, int ranges, Feed<T> feed) {
    int size =
        1
            + (int) Math.min(MOST_KEYS, (long) KEYS_FOR_A_RANGE * ranges)
                / Math.max(1, items.getNumPartitions());
    return items
        .toJavaRDD()
        .mapPartitions(
            part -> {
              try (var sample = new RangeSample(type, order, size, TaskContext.getPartitionId())) {
                var ingest = new Ingest(type, sample);
                while (part.hasNext()) {
                  feed.feed(ingest, part.next());
                }
                ingest.finish();
                return List.of(sample.finish()).iterator();
              }
            })
        .collect();
  }
}
