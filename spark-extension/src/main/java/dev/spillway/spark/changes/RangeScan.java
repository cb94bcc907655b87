package dev.spillway.spark.changes;

import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.spark.shim.Shells;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.apache.paimon.predicate.Predicate;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.jspecify.annotations.Nullable;

/** A scan of a closed range of changes. Equal scans let Spark reuse an exchange. */
final class RangeScan extends ChangeScan implements Batch, SupportsReportStatistics {
  private record Estimate(OptionalLong sizeInBytes, OptionalLong numRows) implements Statistics {}

  private final BatchRange range;
  private final List<Predicate> filters;
  private @Nullable List<ChangeSplit> splits;

  RangeScan(ChangeSource source, BatchRange range, List<Predicate> filters) {
    super(source);
    this.range = range;
    this.filters = filters;
  }

  @Override
  public String description() {
    return super.description() + ", " + range;
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return ChangePartition.anywhere(splits());
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new ChangeReaderFactory(source, null);
  }

  /** Spark plans joins by the size in memory, which is more than the compressed one. */
  @Override
  public Statistics estimateStatistics() {
    long rows = splits().stream().mapToLong(ChangeSplit::estimatedRows).sum();
    long stored = splits().stream().mapToLong(ChangeSplit::estimatedBytes).sum();
    return new Estimate(
        OptionalLong.of(Math.max(stored, rows * readSchema().defaultSize())),
        OptionalLong.of(rows));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof RangeScan scan
        && source.layout() == scan.source.layout()
        && source.columns().equals(scan.source.columns())
        && range.equals(scan.range)
        && filters.equals(scan.filters);
  }

  @Override
  public int hashCode() {
    return Objects.hash(range, filters);
  }

  private synchronized List<ChangeSplit> splits() {
    if (splits == null) {
      splits = Shells.reporting(() -> range.plan(SplitFilter.of(source.table(), filters)));
    }
    return splits;
  }
}
