package dev.spillway.spark.commit;

import java.util.List;
import java.util.Map;

/**
 * A pipeline or a view that fills a table, and how far it has got.
 *
 * @param id tells it from the table's other feeders
 * @param properties whatever else it must find again
 * @param since what has become of the table since its last commit
 */
public record Feeder(
    String id, List<SourceVersion> sources, Map<String, String> properties, Since since) {
  /** From the mildest to the gravest. The commits of other feeders do not count. */
  public enum Since {
    /** Compactions at most. */
    UNTOUCHED,
    /** Later snapshots have expired, so nobody knows what they did. */
    UNKNOWN,
    /** Someone else inserted, updated or deleted rows. */
    CHANGED,
    /** Someone else overwrote rows. */
    OVERWRITTEN,
    /** The table may or may not hold these versions: the snapshots that could tell have expired. */
    IN_DOUBT
  }

  public Feeder {
    sources = List.copyOf(sources);
    properties = Map.copyOf(properties);
  }

  /** A feeder as it commits. */
  public Feeder(String id, List<SourceVersion> sources, Map<String, String> properties) {
    this(id, sources, properties, Since.UNTOUCHED);
  }

  /** Whether both say the same of one feeder, whatever has become of the table. */
  public boolean isSameCommitAs(Feeder other) {
    return id.equals(other.id)
        && sources.equals(other.sources)
        && properties.equals(other.properties);
  }

  Feeder after(Since event) {
    return event.compareTo(since) > 0 ? new Feeder(id, sources, properties, event) : this;
  }
}
