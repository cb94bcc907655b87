package dev.spillway.spark.changes;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.stream.ChangeStream;
import dev.spillway.spark.input.ChangeFeed;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** A Paimon table's changes as a read-only Spark table: a stream, or a batch with a fixed range. */
public final class SparkChangeTable implements ChangeFeed {
  private final SparkSession session;
  private final ChangeSource source;
  private final Timestamps times;
  private final @Nullable BatchRange range;
  private final StructType schema;

  private SparkChangeTable(
      SparkSession session, ChangeSource source, Timestamps times, @Nullable BatchRange range) {
    this.session = session;
    this.source = source;
    this.times = times;
    this.range = range;
    this.schema = source.schema();
  }

  public static SparkChangeTable stream(
      SparkSession session, SourceTable table, ChangeLayout layout) {
    Timestamps times = SessionTimes.of(session);
    // Bad options should fail the statement that has them, not the query that starts later.
    ChangeStream.checkOptions(table, times);
    return new SparkChangeTable(session, ChangeSource.of(session, table, layout), times, null);
  }

  public static SparkChangeTable batch(
      SparkSession session, SourceTable table, ChangeLayout layout, BatchRange range) {
    return new SparkChangeTable(
        session, ChangeSource.of(session, table, layout), SessionTimes.of(session), range);
  }

  @Override
  public SourceTable source() {
    return source.table();
  }

  @Override
  public Optional<String> kindColumn() {
    return source.layout().kindColumn();
  }

  @Override
  public ChangeFeed withVersion() {
    return source.layout() == ChangeLayout.ROW_KIND ? in(ChangeLayout.VERSIONED_ROW_KIND) : this;
  }

  @Override
  public Optional<BatchRange> range() {
    return Optional.ofNullable(range);
  }

  @Override
  public Position fullRead() {
    return new ChangeStream(source.table(), times).fullRead();
  }

  @Override
  public String name() {
    return source.table().name();
  }

  @Override
  @SuppressWarnings("deprecation") // Still abstract in Spark 4.0.
  public StructType schema() {
    return schema;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(range == null ? TableCapability.MICRO_BATCH_READ : TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return range == null
        ? () -> new StreamScan(source, times, session)
        : new RangeScanBuilder(source, range);
  }

  private SparkChangeTable in(ChangeLayout layout) {
    return new SparkChangeTable(session, source.in(layout), times, range);
  }
}
