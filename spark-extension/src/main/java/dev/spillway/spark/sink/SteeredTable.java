package dev.spillway.spark.sink;

import java.util.Set;
import java.util.function.BiFunction;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A streaming source whose stream gets a wrapper.
 *
 * @param wrapper is given the stream, and its folder in the checkpoint
 */
record SteeredTable(
    SupportsRead source, BiFunction<MicroBatchStream, String, MicroBatchStream> wrapper)
    implements SupportsRead {
  @Override
  public String name() {
    return source.name();
  }

  @Override
  @SuppressWarnings("deprecation") // Still abstract in Spark 4.0.
  public StructType schema() {
    return source.schema();
  }

  @Override
  public Set<TableCapability> capabilities() {
    return source.capabilities();
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return () -> new SteeredScan(source.newScanBuilder(options).build(), this);
  }

  @Override
  public String toString() {
    return source.toString();
  }

  private record SteeredScan(Scan scan, SteeredTable table) implements Scan {
    @Override
    public StructType readSchema() {
      return scan.readSchema();
    }

    @Override
    public String description() {
      return scan.description();
    }

    @Override
    public MicroBatchStream toMicroBatchStream(String checkpoint) {
      return table.wrapper().apply(scan.toMicroBatchStream(checkpoint), checkpoint);
    }

    @Override
    public CustomMetric[] supportedCustomMetrics() {
      return scan.supportedCustomMetrics();
    }

    @Override
    public CustomTaskMetric[] reportDriverMetrics() {
      return scan.reportDriverMetrics();
    }

    @Override
    public ColumnarSupportMode columnarSupportMode() {
      return scan.columnarSupportMode();
    }
  }
}
