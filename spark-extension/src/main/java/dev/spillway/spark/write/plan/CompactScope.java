package dev.spillway.spark.write.plan;

import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.append.AppendCompactCoordinator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.manifest.PartitionEntry;
import org.apache.paimon.partition.PartitionPredicate;
import org.apache.paimon.partition.PartitionValuesTimeExpireStrategy;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.EndOfScanException;
import org.apache.paimon.table.source.snapshot.SnapshotReader;
import org.apache.paimon.utils.Pair;
import org.apache.paimon.utils.ParameterUtils;
import org.jspecify.annotations.Nullable;

/** The parts of a table that a {@code CALL sys.compact} covers, as in Paimon's own procedure. */
record CompactScope(
    FileStoreTable table, @Nullable PartitionPredicate partitions, CompactArguments arguments) {

  List<Pair<BinaryRow, Integer>> buckets() {
    String ranges = arguments.buckets();
    Set<Integer> chosen =
        ranges == null
            ? null
            : Set.copyOf(ParameterUtils.parseIntegerRanges(ranges, table.coreOptions().bucket()));
    Predicate<BinaryRow> covered = idle().and(unexpired());
    return reader().bucketEntries().stream()
        .filter(entry -> chosen == null || chosen.contains(entry.bucket()))
        .filter(entry -> covered.test(entry.partition()))
        .map(entry -> Pair.of(entry.partition(), entry.bucket()))
        .distinct()
        .toList();
  }

  /** For an append table without buckets. */
  List<AppendCompactTask> fileGroups() {
    Predicate<BinaryRow> idle = idle();
    try {
      return new AppendCompactCoordinator(table, false, partitions)
          .run().stream().filter(group -> idle.test(group.partition())).toList();
    } catch (EndOfScanException noFiles) {
      return List.of();
    }
  }

  private Predicate<BinaryRow> idle() {
    Duration idleTime = arguments.idleTime();
    if (idleTime == null) {
      return partition -> true;
    }
    long latest = System.currentTimeMillis() - idleTime.toMillis();
    return reader().partitionEntries().stream()
            .filter(entry -> entry.lastFileCreationTime() <= latest)
            .map(PartitionEntry::partition)
            .collect(Collectors.toSet())
        ::contains;
  }

  private Predicate<BinaryRow> unexpired() {
    CoreOptions options = table.coreOptions();
    Duration kept = options.partitionExpireTime();
    String byValues = CoreOptions.PartitionExpireStrategy.VALUES_TIME.toString();
    if (!options.compactionSkipExpiredPartitions()
        || kept == null
        || !byValues.equals(options.partitionExpireStrategy())) {
      return partition -> true;
    }
    LocalDateTime oldest = LocalDateTime.now(ZoneId.systemDefault()).minus(kept);
    var expiry =
        new PartitionValuesTimeExpireStrategy(options, table.schema().logicalPartitionType());
    return partition -> !expiry.isExpired(oldest, partition);
  }

  SnapshotReader reader() {
    SnapshotReader reader = table.newSnapshotReader();
    return partitions == null ? reader : reader.withPartitionFilter(partitions);
  }
}
