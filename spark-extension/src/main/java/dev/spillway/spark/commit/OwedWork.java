package dev.spillway.spark.commit;

import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.task.LocalDisk;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.paimon.Snapshot;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.operation.FileStoreCommit;
import org.apache.paimon.operation.FileStoreScan;
import org.apache.paimon.spark.commands.PaimonSparkWriter;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.utils.ExceptionUtils;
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
   * Has Paimon's own writer compact the written buckets, and commits with the usual maintenance.
   */
  public static void compact(
      FileStoreTable table, String commitUser, List<CommitMessage> written, boolean full) {
    CommitGuard guard = CommitGuard.of(table, CommitGuard.Reads.NOTHING);
    FileStoreTable guarded = guard.on(table);
    for (int attempt = 1; attempt <= COMPACTION_ATTEMPTS; attempt++) {
      try {
        guard.restart();
        commitCompaction(
            guarded, commitUser, compactUnderLatestSchema(table, commitUser, written, full));
        return;
      } catch (RuntimeException e) {
        // Where no row waits for this compaction, it can be left to the writer that keeps winning.
        if (!CommitGuard.isConflict(e)
            || (attempt == COMPACTION_ATTEMPTS && table.coreOptions().needLookup())) {
          throw e;
        }
        LOG.info("Another writer compacted the same files of {} first", table.fullName());
      }
    }
  }

  /** Commits with the usual maintenance. A compaction that lost to another job is deleted. */
  @SuppressWarnings("try") // Paimon's close() declares Exception.
  public static void commitCompaction(
      FileStoreTable table, String commitUser, List<CommitMessage> messages) {
    try (TableCommitImpl commit = table.newCommit(commitUser)) {
      GuardedTables.committing(() -> commit.ignoreEmptyCommit(true).commit(messages));
    } catch (Exception e) {
      // After any other failure, the snapshot may be visible.
      if (CommitGuard.isConflict(e)) {
        UncommittedFiles.delete(table, messages);
      }
      ExceptionUtils.rethrow(e);
    }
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

  /** Under columns that have changed meanwhile, a compaction could lose values. */
  private static List<CommitMessage> compactUnderLatestSchema(
      FileStoreTable table, String commitUser, List<CommitMessage> written, boolean full) {
    while (true) {
      FileStoreTable latest = LatestSchema.of(table);
      List<CommitMessage> compacted = compactInTasks(latest, commitUser, written, full);
      if (LatestSchema.of(latest).rowType().equals(latest.rowType())) {
        return compacted;
      }
      UncommittedFiles.delete(latest, compacted);
    }
  }

  private static List<CommitMessage> compactInTasks(
      FileStoreTable table, String commitUser, List<CommitMessage> written, boolean full) {
    boolean writersCompact =
        !table.coreOptions().writeOnly()
            && table.bucketMode() != BucketMode.BUCKET_UNAWARE
            && table.bucketMode() != BucketMode.POSTPONE_MODE;
    if (!writersCompact || written.isEmpty()) {
      return List.of();
    }
    List<CommitMessage> buckets =
        written.stream()
            .collect(Collectors.toMap(Bucket::of, it -> it, (first, later) -> first))
            .values()
            .stream()
            .map(
                it ->
                    Messages.with(
                        it, DataIncrement.emptyIncrement(), CompactIncrement.emptyIncrement()))
            .toList();
    return MessageTasks.run(buckets, bucket -> compactBucket(table, commitUser, bucket, full));
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private static List<CommitMessage> compactBucket(
      FileStoreTable table, String commitUser, CommitMessage bucket, boolean full)
      throws Exception {
    try (IOManager disk = new LocalDisk().newIoManager();
        TableWriteImpl<?> write =
            withCountOf(bucket, table).newWrite(commitUser).withIOManager(disk)) {
      write.compact(bucket.partition(), bucket.bucket(), full);
      return write.prepareCommit(true, BatchWriteBuilder.COMMIT_IDENTIFIER);
    }
  }

  /** Until a partition is rescaled, it keeps the count that it had before an ALTER TABLE. */
  private static FileStoreTable withCountOf(CommitMessage bucket, FileStoreTable table) {
    if (table.bucketMode() != BucketMode.HASH_FIXED
        || Objects.equals(bucket.totalBuckets(), table.schema().numBuckets())) {
      return table;
    }
    FileStoreScan scan =
        table.store().newScan().withPartitionBucket(bucket.partition(), bucket.bucket());
    return scan.dropStats().plan().files().stream()
        .findAny()
        .map(file -> LatestSchema.withBuckets(table.schema(), file.totalBuckets()))
        .map(table::copy)
        .orElse(table);
  }
}
