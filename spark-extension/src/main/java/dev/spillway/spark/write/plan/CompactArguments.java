package dev.spillway.spark.write.plan;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.OrderType;
import org.apache.paimon.spark.procedure.ProcedureParameter;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.ProcedureUtils;
import org.apache.paimon.utils.TimeUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The arguments of a {@code CALL sys.compact} by name, without those that are null or blank. */
record CompactArguments(Map<String, String> given) {
  static CompactArguments of(ProcedureParameter[] parameters, InternalRow values) {
    Map<String, String> given = new TreeMap<>();
    for (int i = 0; i < parameters.length; i++) {
      if (!values.isNullAt(i) && !values.getString(i).isBlank()) {
        given.put(parameters[i].name(), values.getString(i));
      }
    }
    return new CompactArguments(given);
  }

  /** If not, Paimon's procedure has the error for them. */
  boolean areConsistent() {
    return given.containsKey("table")
        && (partitions() == null || where() == null)
        && (order() == OrderType.NONE) == orderBy().isEmpty()
        && (strategy("full").equalsIgnoreCase("full") || strategy("").equalsIgnoreCase("minor"));
  }

  /** The same for what depends on the table. */
  boolean suit(FileStoreTable table) {
    if (order() == OrderType.NONE) {
      return buckets() == null || table.bucketMode() == BucketMode.HASH_FIXED;
    }
    return table.bucketMode() == BucketMode.BUCKET_UNAWARE
        && !table.coreOptions().clusteringIncrementalEnabled()
        && buckets() == null
        && idleTime() == null
        && Collections.disjoint(orderBy(), table.partitionKeys());
  }

  OrderType order() {
    return OrderType.of(given.getOrDefault("order_strategy", "none"));
  }

  List<String> orderBy() {
    return CoreOptions.clusteringColumns(given.get("order_by"));
  }

  String table() {
    return given.getOrDefault("table", "");
  }

  @Nullable String partitions() {
    return given.get("partitions");
  }

  @Nullable String where() {
    return given.get("where");
  }

  @Nullable String buckets() {
    return given.get("buckets");
  }

  @Nullable Duration idleTime() {
    String text = given.get("partition_idle_time");
    return text == null ? null : TimeUtils.parseDuration(text);
  }

  boolean full(FileStoreTable table) {
    boolean incremental = table.coreOptions().clusteringIncrementalEnabled();
    return strategy(incremental ? "minor" : "full").equalsIgnoreCase("full");
  }

  /** What overrides the table's own options. */
  Map<String, String> tableOptions() {
    HashMap<String, String> options = new HashMap<>(Map.of(CoreOptions.WRITE_ONLY.key(), "false"));
    ProcedureUtils.putAllOptions(options, given.get("options"));
    return options;
  }

  private String strategy(String byDefault) {
    return given.getOrDefault("compact_strategy", byDefault);
  }
}
