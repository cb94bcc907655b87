package dev.spillway.spark.commit;

import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.task.LocalDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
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
import org.apache.paimon.table.sink.CommitMessageSerializer;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.paimon.utils.Pair;
import org.apache.spark.api.java.JavaSparkContext;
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
   * Has Paimon's own writer compact the written buckets, and commits with the usual maintenance.
   */
  public static void compact(
      FileStoreTable table, String commitUser, List<CommitMessage> written, boolean full) {
    for (int attempt = 1; attempt <= COMPACTION_ATTEMPTS; attempt++) {
      try {
        commit(table, commitUser, compactUnderLatestSchema(table, commitUser, written, full));
        return;
      } catch (RuntimeException e) {
        // Where no row waits for this compaction, it can be left to the writer that keeps winning.
        if (!isConflict(e)
            || (attempt == COMPACTION_ATTEMPTS && table.coreOptions().needLookup())) {
          throw e;
        }
        LOG.info("Another writer compacted the same files of {} first", table.fullName());
      }
    }
  }

  /** Whether a commit failed because another had changed its files. Paimon has no type for this. */
  public static boolean isConflict(Exception failure) {
    return ExceptionUtils.findThrowableWithMessage(failure, "conflicts detected").isPresent();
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
    // The buckets travel in the closure, and the results as bytes: Kryo cannot carry a message.
    var buckets =
        written.stream().map(it -> Pair.of(it.partition(), it.bucket())).distinct().toList();
    boolean recounted =
        table.bucketMode() == BucketMode.HASH_FIXED
            && written.stream()
                .anyMatch(it -> !Objects.equals(it.totalBuckets(), table.schema().numBuckets()));
    var spark = JavaSparkContext.fromSparkContext(SparkSession.active().sparkContext());
    List<byte[]> results =
        spark
            .parallelize(
                IntStream.range(0, buckets.size()).boxed().toList(),
                Math.min(buckets.size(), spark.defaultParallelism()))
            .flatMap(
                index -> {
                  var bucket = buckets.get(index);
                  FileStoreTable target = recounted ? withCountOf(bucket, table) : table;
                  return compactBucket(target, commitUser, bucket, full).iterator();
                })
            .collect();
    return results.stream().map(OwedWork::decode).toList();
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private static List<byte[]> compactBucket(
      FileStoreTable table, String commitUser, Pair<BinaryRow, Integer> bucket, boolean full)
      throws Exception {
    try (IOManager disk = new LocalDisk().newIoManager();
        TableWriteImpl<?> write = table.newWrite(commitUser).withIOManager(disk)) {
      write.compact(bucket.getLeft(), bucket.getRight(), full);
      List<byte[]> results = new ArrayList<>();
      for (CommitMessage message : write.prepareCommit(true, BatchWriteBuilder.COMMIT_IDENTIFIER)) {
        results.add(new CommitMessageSerializer().serialize(message));
      }
      return results;
    }
  }

  /** Until a partition is rescaled, it keeps the count that it had before an ALTER TABLE. */
  private static FileStoreTable withCountOf(Pair<BinaryRow, Integer> bucket, FileStoreTable table) {
    FileStoreScan scan =
        table.store().newScan().withPartitionBucket(bucket.getLeft(), bucket.getRight());
    return scan.dropStats().plan().files().stream()
        .findAny()
        .map(file -> LatestSchema.withBuckets(table.schema(), file.totalBuckets()))
        .map(table::copy)
        .orElse(table);
  }

  private static CommitMessage decode(byte[] bytes) {
    var serializer = new CommitMessageSerializer();
    try {
      return serializer.deserialize(serializer.getVersion(), bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private static void commit(
      FileStoreTable table, String commitUser, List<CommitMessage> messages) {
    try (TableCommitImpl commit = table.newCommit(commitUser)) {
      commit.ignoreEmptyCommit(true).commit(messages);
    } catch (Exception e) {
      ExceptionUtils.rethrow(e);
    }
  }
}
