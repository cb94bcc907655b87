package dev.spillway.spark.commit;

import dev.spillway.SpillwayException;
import dev.spillway.spark.compact.CompactionJob;
import dev.spillway.spark.shim.Scala;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.operation.FileStoreCommit;
import org.apache.paimon.operation.FileStoreScan;
import org.apache.paimon.spark.commands.PaimonSparkWriter;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.utils.Pair;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a write still has to do once its rows are in a snapshot. Paimon commits the write's
 * compaction as a second snapshot, and with deletion vectors or the first-row engine only that one
 * makes the rows visible. Every step here can be repeated.
 */
public final class OwedWork {
  private static final Logger LOG = LoggerFactory.getLogger(OwedWork.class);

  /** Another writer can compact the same files first, after which there is less to do. */
  private static final int COMPACTION_ATTEMPTS = 3;

  private OwedWork() {}

  /** Finishes a write that stopped at some point after this snapshot of its rows. */
  public static void finish(FileStoreTable table, Snapshot snapshot, boolean fullCompaction) {
    FileStoreTable latest = LatestSchema.of(table);
    List<CommitMessage> written = filesAddedBy(snapshot, latest);
    var committable = new ManifestCommittable(snapshot.commitIdentifier());
    written.forEach(committable::addFileCommittable);
    try (FileStoreCommit commit = latest.store().newCommit(snapshot.commitUser(), latest)) {
      // This is how Paimon repeats the callbacks of a commit that it finds to be done.
      commit.filterCommitted(List.of(committable));
    }
    compact(latest, snapshot.commitUser(), written, fullCompaction);
    PaimonSparkWriter.apply(latest).postCommit(Scala.seq(written));
  }

  /**
   * Compacts the written buckets as their write would have, and commits with the usual maintenance.
   */
  public static void compact(
      FileStoreTable table, String commitUser, List<CommitMessage> written, boolean full) {
    CommitGuard guard = CommitGuard.of(table, CommitGuard.Reads.NOTHING);
    FileStoreTable guarded = guard.on(table);
    for (int attempt = 1; attempt <= COMPACTION_ATTEMPTS; attempt++) {
      try {
        guard.restart();
        CompactionCommit.commit(
            guarded, commitUser, compactUnderLatestSchema(table, written, full));
        return;
      } catch (RuntimeException e) {
        if (!CommitGuard.isConflict(e)) {
          throw e;
        }
        // Where no row waits for this compaction, it can be left to the writer that keeps winning.
        if (attempt == COMPACTION_ATTEMPTS && table.coreOptions().needLookup()) {
          SpillwayException overtaken = CommitErrors.compactionOvertaken(table);
          overtaken.addSuppressed(e);
          throw overtaken;
        }
        LOG.info("Another writer compacted the same files of {} first", table.fullName());
      }
    }
  }

  /** Whether a write compacts the buckets that it adds to. */
  public static boolean writesCompact(FileStoreTable table) {
    return !table.coreOptions().writeOnly()
        && table.bucketMode() != BucketMode.BUCKET_UNAWARE
        && table.bucketMode() != BucketMode.POSTPONE_MODE;
  }

  private static List<CommitMessage> filesAddedBy(Snapshot snapshot, FileStoreTable table) {
    FileStoreScan.Plan delta =
        table.store().newScan().withSnapshot(snapshot).withKind(ScanMode.DELTA).dropStats().plan();
    List<CommitMessage> messages = new ArrayList<>();
    FileStoreScan.Plan.groupByPartFiles(delta.files(FileKind.ADD))
        .forEach(
            (partition, buckets) ->
                buckets.forEach(
                    (bucket, entries) ->
                        messages.add(
                            new CommitMessageImpl(
                                partition,
                                bucket,
                                entries.get(0).totalBuckets(),
                                new DataIncrement(
                                    entries.stream().map(entry -> entry.file()).toList(),
                                    List.of(),
                                    List.of()),
                                CompactIncrement.emptyIncrement()))));
    return messages;
  }

  private static List<CommitMessage> compactUnderLatestSchema(
      FileStoreTable table, List<CommitMessage> written, boolean full) {
    while (true) {
      FileStoreTable latest = LatestSchema.of(table);
      List<CommitMessage> compacted = new ArrayList<>();
      try {
        for (var buckets : bucketsByCount(latest, written).entrySet()) {
          FileStoreTable counted =
              buckets.getKey() == latest.schema().numBuckets()
                  ? latest
                  : latest.copy(LatestSchema.withBuckets(latest.schema(), buckets.getKey()));
          compacted.addAll(
              CompactionJob.ofBuckets(SparkSession.active(), counted, buckets.getValue(), full));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      if (!CompactionCommit.discardIfColumnsChanged(latest, compacted)) {
        return compacted;
      }
    }
  }

  private static Map<Integer, List<Pair<BinaryRow, Integer>>> bucketsByCount(
      FileStoreTable table, List<CommitMessage> written) {
    if (!writesCompact(table)) {
      return Map.of();
    }
    boolean recounted =
        table.bucketMode() == BucketMode.HASH_FIXED
            && written.stream()
                .anyMatch(it -> !Objects.equals(it.totalBuckets(), table.schema().numBuckets()));
    return written.stream()
        .map(it -> Pair.of(it.partition(), it.bucket()))
        .distinct()
        .collect(
            Collectors.groupingBy(
                bucket -> recounted ? countOf(bucket, table) : table.schema().numBuckets()));
  }

  /** Until a partition is rescaled, it keeps the count that it had before an ALTER TABLE. */
  private static int countOf(Pair<BinaryRow, Integer> bucket, FileStoreTable table) {
    FileStoreScan scan =
        table.store().newScan().withPartitionBucket(bucket.getLeft(), bucket.getRight());
    return scan.dropStats().plan().files().stream()
        .findAny()
        .map(ManifestEntry::totalBuckets)
        .orElse(table.schema().numBuckets());
  }
}
