package dev.spillway.spark.scan;

import dev.spillway.arrow.scan.ReadContext;
import java.util.List;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** Which way a scan's rows took. Spark makes each metric anew from its class's name. */
public final class ScanMetrics {
  static final List<CustomMetric> ALL = List.of(new Decoded(), new FromPaimon(), new Skipped());

  private ScanMetrics() {}

  static List<CustomTaskMetric> of(ReadContext read) {
    return List.of(
        new Value(Decoded.NAME, read.decodedRows()),
        new Value(FromPaimon.NAME, read.paimonRows()),
        new Value(Skipped.NAME, read.skippedRows()));
  }

  private record Value(String name, long value) implements CustomTaskMetric {}

  /** Before any merge. */
  public static final class Decoded extends CustomSumMetric {
    private static final String NAME = "decodedRows";

    @Override
    public String name() {
      return NAME;
    }

    @Override
    public String description() {
      return "rows decoded by Spillway";
    }
  }

  /** The slower way. */
  public static final class FromPaimon extends CustomSumMetric {
    private static final String NAME = "paimonRows";

    @Override
    public String name() {
      return NAME;
    }

    @Override
    public String description() {
      return "rows copied from Paimon's reader";
    }
  }

  /** By a filter, an index or a deletion vector. */
  public static final class Skipped extends CustomSumMetric {
    private static final String NAME = "skippedRows";

    @Override
    public String name() {
      return NAME;
    }

    @Override
    public String description() {
      return "rows skipped in the files read";
    }
  }
}
