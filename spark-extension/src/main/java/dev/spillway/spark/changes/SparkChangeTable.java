package dev.spillway.spark.changes;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.stream.ChangeStream;
import dev.spillway.spark.sink.VersionedChanges;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A Paimon table's changes as a read-only Spark table: a stream, or a batch with a fixed range. */
public final class SparkChangeTable implements SupportsRead, VersionedChanges {
  private final ChangeSource source;
  private final StructType schema;
  private final TableCapability capability;
  private final Function<ChangeSource, ScanBuilder> scans;

  private SparkChangeTable(
      ChangeSource source, TableCapability capability, Function<ChangeSource, ScanBuilder> scans) {
    this.source = source;
    this.schema = source.layout().schema(source.table());
    this.capability = capability;
    this.scans = scans;
  }

  public static SparkChangeTable stream(
      SparkSession session, SourceTable table, ChangeLayout layout) {
    Timestamps times = SessionTimes.of(session);
    // Bad options should fail the statement that has them, not the query that starts later.
    ChangeStream.checkOptions(table, times);
    return new SparkChangeTable(
        ChangeSource.of(session, table, layout),
        TableCapability.MICRO_BATCH_READ,
        source -> () -> new StreamScan(source, times, session));
  }

  public static SparkChangeTable batch(
      SparkSession session, SourceTable table, ChangeLayout layout, BatchRange range) {
    return new SparkChangeTable(
        ChangeSource.of(session, table, layout),
        TableCapability.BATCH_READ,
        source -> new RangeScanBuilder(source, range));
  }

  @Override
  public Optional<Table> withCommitVersion() {
    if (source.layout() != ChangeLayout.ROW_KIND
        || ChangeLayout.hasColumn(source.table(), ChangeLayout.VERSION)) {
      return Optional.empty();
    }
    ChangeSource versioned =
        new ChangeSource(
            source.table(), ChangeLayout.VERSIONED_ROW_KIND, source.columnar(), source.forShell());
    return Optional.of(new SparkChangeTable(versioned, capability, scans));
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
    return Set.of(capability);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return scans.apply(source);
  }
}
