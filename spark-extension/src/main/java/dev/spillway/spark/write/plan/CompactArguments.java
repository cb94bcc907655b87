package dev.spillway.spark.write.plan;

import dev.spillway.arrow.compact.CompactionSupport;
import dev.spillway.arrow.support.Fallback;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.spark.procedure.ProcedureParameter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.ProcedureUtils;
import org.apache.paimon.utils.TimeUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The arguments of a {@code CALL sys.compact} by name, without those that are null or blank. */
record CompactArguments(Map<String, String> given) {
  private static final Set<String> TAKEN =
      Set.of(
          "table",
          "partitions",
          "where",
          "compact_strategy",
          "options",
          "partition_idle_time",
          "buckets");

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
        && (full() || strategy().equalsIgnoreCase("minor"));
  }

  /** Every reason to leave this call to Paimon. */
  List<Fallback> reasons(FileStoreTable table) {
    List<Fallback> reasons = new ArrayList<>(CompactionSupport.reasons(table));
    for (String name : given.keySet()) {
      if (!TAKEN.contains(name)) {
        reasons.add(
            new Fallback(
                Fallback.Reason.CLUSTERING,
                "the call has the argument '" + name + "'",
                "Leave it out, if the rows need not be sorted."));
      }
    }
    return reasons;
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

  boolean full() {
    return strategy().equalsIgnoreCase("full");
  }

  /** What overrides the table's own options. */
  Map<String, String> tableOptions() {
    HashMap<String, String> options = new HashMap<>(Map.of(CoreOptions.WRITE_ONLY.key(), "false"));
    ProcedureUtils.putAllOptions(options, given.get("options"));
    return options;
  }

  private String strategy() {
    return given.getOrDefault("compact_strategy", "full");
  }
}
