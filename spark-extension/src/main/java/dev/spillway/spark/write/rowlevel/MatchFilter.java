package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Catalyst.JoinKey;
import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.function.Function;
import org.apache.paimon.Snapshot;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.jspecify.annotations.Nullable;

/**
 * Drops most target rows that match no source row before they are shuffled, by a Bloom filter of
 * the source's keys. A MERGE usually changes a small part of its table, and its outer join cannot
 * broadcast the source.
 */
final class MatchFilter {
  private static final long SEED = 42;

  private final SparkSession session;
  private final MergePlan merge;
  private final List<JoinKey> keys;
  private final StoredRows source;
  private @Nullable SourceKeys sourceKeys;

  MatchFilter(SparkSession session, MergePlan merge, List<JoinKey> keys, StoredRows source) {
    this.session = session;
    this.merge = merge;
    this.source = source;
    this.keys =
        keys.stream()
            .filter(
                key -> key.left().references().subsetOf(merge.command().targetTable().outputSet()))
            .filter(key -> key.right().references().subsetOf(source.scan().outputSet()))
            .filter(MatchFilter::hashesAsItCompares)
            .toList();
  }

  /** The target, filtered where that pays. */
  LogicalPlan apply(LogicalPlan target) {
    Snapshot latest = merge.command().table().snapshotManager().latestSnapshot();
    if (latest == null || keys.isEmpty() || merge.changesUnmatchedRows()) {
      return target;
    }
    long mostKeys =
        Math.min(
            (Long) target.conf().getConf(SQLConf.RUNTIME_BLOOM_FILTER_MAX_NUM_ITEMS()),
            latest.totalRecordCount() / 2);
    return source.count() > mostKeys ? target : filtered(target);
  }

  private LogicalPlan filtered(LogicalPlan target) {
    if (sourceKeys == null) {
      sourceKeys =
          SourceKeys.of(
              session,
              Catalyst.project(
                  List.of(Catalyst.alias(hash(JoinKey::right), "hash")), source.scan()),
              source.count());
    }
    return new Filter(sourceKeys.mayHave(hash(JoinKey::left)), target);
  }

  private Expression hash(Function<JoinKey, Expression> side) {
    return new XxHash64(Scala.seq(keys.stream().map(side).toList()), SEED);
  }

  private static boolean hashesAsItCompares(JoinKey key) {
    DataType type = key.left().dataType();
    return type.equals(key.right().dataType())
        && (type instanceof IntegralType
            || type instanceof DecimalType
            || type instanceof DatetimeType
            || type instanceof BinaryType
            || type.equals(DataTypes.StringType));
  }
}
