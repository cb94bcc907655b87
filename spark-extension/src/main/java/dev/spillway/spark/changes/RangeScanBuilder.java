package dev.spillway.spark.changes;

import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.paimon.spark.SparkV2FilterConverter;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.StructType;

/**
 * Uses filters on the primary key to prune splits, and gives only the columns that a query needs.
 */
final class RangeScanBuilder implements SupportsPushDownV2Filters, SupportsPushDownRequiredColumns {
  private ChangeSource source;
  private final BatchRange range;
  private final List<Predicate> pushed = new ArrayList<>();
  private final List<org.apache.paimon.predicate.Predicate> predicates = new ArrayList<>();

  RangeScanBuilder(ChangeSource source, BatchRange range) {
    this.source = source;
    this.range = range;
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] filters) {
    Set<String> columns = SplitFilter.prunableColumns(source.table());
    var converter = new SparkV2FilterConverter(source.table().schema().logicalRowType());
    for (Predicate filter : filters) {
      if (Arrays.stream(filter.references())
          .map(NamedReference::fieldNames)
          .allMatch(path -> path.length == 1 && columns.contains(path[0]))) {
        var predicate = Scala.optional(converter.convert(filter, true));
        if (predicate.isPresent()) {
          predicates.add(predicate.get());
          pushed.add(filter);
        }
      }
    }
    // Pruning is coarse, so Spark still applies every filter.
    return filters;
  }

  @Override
  public Predicate[] pushedPredicates() {
    return pushed.toArray(Predicate[]::new);
  }

  /** A struct stays whole, and Spark picks its fields. */
  @Override
  public void pruneColumns(StructType required) {
    source = source.only(List.of(required.fieldNames()));
  }

  @Override
  public Scan build() {
    return new RangeScan(source, range, List.copyOf(predicates));
  }
}
