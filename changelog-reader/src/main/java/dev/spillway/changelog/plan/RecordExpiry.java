package dev.spillway.changelog.plan;

import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketId;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeRoot;

/**
 * A compaction job can set {@code record-level.expire-time} for itself alone, on any integer or
 * timestamp column, and its commit does not say so. But expiry takes the oldest records first: if
 * each such column still has its oldest value, nothing has expired.
 */
record RecordExpiry(SchemaGuard schemas) {
  private static final Set<DataTypeRoot> TIMES =
      EnumSet.of(
          DataTypeRoot.INTEGER,
          DataTypeRoot.BIGINT,
          DataTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
          DataTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);

  /** Paimon takes a number from here on for milliseconds. */
  private static final double MILLIS = 1e12;

  /** A column that keeps a value from 1970 holds ids or amounts, and is not what rows expire by. */
  private static final double YEAR_1971 = 365 * 86_400;

  /** The buckets in which the entries of a compaction do not prove that. */
  Set<BucketId> notRuledOut(List<ManifestEntry> entries) {
    Map<BucketId, List<ManifestEntry>> buckets =
        entries.stream().collect(Collectors.groupingBy(BucketId::of));
    buckets.values().removeIf(this::keepsTheOldest);
    return buckets.keySet();
  }

  private boolean keepsTheOldest(List<ManifestEntry> bucket) {
    long schema = bucket.stream().mapToLong(entry -> entry.file().schemaId()).max().orElseThrow();
    // A file that only moves up a level has been through no filter.
    Map<String, Long> mentions =
        bucket.stream()
            .collect(Collectors.groupingBy(ManifestEntry::fileName, Collectors.counting()));
    List<ManifestEntry> rewritten =
        bucket.stream().filter(entry -> mentions.getOrDefault(entry.fileName(), 0L) == 1).toList();
    return schemas.schema(schema).fields().stream()
        .filter(column -> TIMES.contains(column.type().getTypeRoot()))
        .allMatch(column -> keepsTheOldest(rewritten, column));
  }

  private boolean keepsTheOldest(List<ManifestEntry> rewritten, DataField column) {
    double oldest = Double.POSITIVE_INFINITY;
    double oldestKept = Double.POSITIVE_INFINITY;
    for (ManifestEntry entry : rewritten) {
      ValueRange values = ValueRange.of(entry.file(), column.id(), schemas);
      double least = values.min() >= MILLIS ? values.min() / 1000 : values.min();
      if (entry.kind() == FileKind.ADD) {
        oldestKept = Math.min(oldestKept, least);
      } else {
        boolean mixesUnits = values.min() < MILLIS && values.max() >= MILLIS;
        oldest = Math.min(oldest, mixesUnits ? Math.min(least, MILLIS / 1000) : least);
      }
    }
    return oldestKept <= oldest || oldestKept < YEAR_1971;
  }
}
