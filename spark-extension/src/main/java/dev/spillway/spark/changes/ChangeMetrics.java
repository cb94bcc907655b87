package dev.spillway.spark.changes;

import dev.spillway.changelog.cache.ReadMetrics;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** The scan's metrics in the Spark UI, which makes each one by reflection from its class name. */
public final class ChangeMetrics {
  private static final String HITS = "lookupCacheHits";
  private static final String MISSES = "lookupCacheMisses";
  private static final String EVICTIONS = "lookupCacheEvictions";
  private static final String HISTORICAL_BYTES = "historicalBytesRead";
  private static final String INPUT_BYTES = "inputBytes";

  private ChangeMetrics() {}

  static CustomMetric[] supported() {
    return new CustomMetric[] {
      new Hits(), new Misses(), new Evictions(), new HistoricalBytes(), new InputBytes()
    };
  }

  static CustomTaskMetric[] values(ReadMetrics metrics, long inputBytes) {
    return new CustomTaskMetric[] {
      new Value(HITS, metrics.hits()),
      new Value(MISSES, metrics.misses()),
      new Value(EVICTIONS, metrics.evictions()),
      new Value(HISTORICAL_BYTES, metrics.historicalBytes()),
      new Value(INPUT_BYTES, inputBytes)
    };
  }

  private record Value(String name, long value) implements CustomTaskMetric {}

  private abstract static class Sum extends CustomSumMetric {
    private final String name;
    private final String description;

    Sum(String name, String description) {
      this.name = name;
      this.description = description;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public String description() {
      return description;
    }
  }

  /** See {@link ReadMetrics#hits}. */
  public static final class Hits extends Sum {
    public Hits() {
      super(HITS, "lookup cache hits");
    }
  }

  /** See {@link ReadMetrics#misses}. */
  public static final class Misses extends Sum {
    public Misses() {
      super(MISSES, "lookup cache misses");
    }
  }

  /** See {@link ReadMetrics#evictions}. */
  public static final class Evictions extends Sum {
    public Evictions() {
      super(EVICTIONS, "lookup cache evictions");
    }
  }

  /** All that was read from the table's files. */
  public static final class InputBytes extends Sum {
    public InputBytes() {
      super(INPUT_BYTES, "input bytes");
    }
  }

  /** See {@link ReadMetrics#historicalBytes}. */
  public static final class HistoricalBytes extends Sum {
    public HistoricalBytes() {
      super(HISTORICAL_BYTES, "historical bytes read");
    }
  }
}
