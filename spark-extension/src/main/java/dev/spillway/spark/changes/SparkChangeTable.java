package dev.spillway.spark.changes;

import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.stream.ChangeStream;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** A Paimon table's changes as a read-only Spark table: a stream, or a batch with a fixed range. */
public final class SparkChangeTable implements SupportsRead {
  private final ChangeSource source;
  private final @Nullable BatchRange range;
  private final StructType schema;

  private SparkChangeTable(ChangeSource source, @Nullable BatchRange range) {
    this.source = source;
    this.range = range;
    this.schema = source.spark().schema(source.table(), source.layout());
  }

  public static SparkChangeTable stream(ChangeSource source) {
    // Bad options should fail the statement that has them, not the query that starts later.
    ChangeStream.checkOptions(source.table(), source.zone());
    return new SparkChangeTable(source, null);
  }

  public static SparkChangeTable batch(ChangeSource source, BatchRange range) {
    return new SparkChangeTable(source, range);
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
    return new ChangeScanBuilder(source, schema, range);
  }
}
