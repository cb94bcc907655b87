package dev.spillway.spark.write;

import dev.spillway.arrow.route.DynamicBuckets;
import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.GuardedTables;
import dev.spillway.spark.commit.OwedWork;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a write needs in order to be right when it is left to Paimon's own writer. */
public final class PaimonsWriter {
  private static final Logger LOG = LoggerFactory.getLogger(PaimonsWriter.class);

  private PaimonsWriter() {}

  /**
   * In a table's first write, task {@code n} fills the dynamic buckets of assigner {@code n %
   * assigners}. Unless the tasks are a multiple of the assigners, two can fill one bucket, and the
   * keys of one are then missing from its hash index.
   */
  public static FileStoreTable withOneTaskPerBucket(SparkSession session, FileStoreTable table) {
    CoreOptions options = table.coreOptions();
    Integer assigners = options.dynamicBucketInitialBuckets();
    if (table.bucketMode() != BucketMode.HASH_DYNAMIC
        || assigners == null
        || table.latestSnapshot().isPresent()) {
      return table;
    }
    int tasks =
        Objects.requireNonNullElse(
            options.dynamicBucketAssignerParallelism(),
            Math.max(
                session.sparkContext().defaultParallelism(),
                session.sessionState().conf().numShufflePartitions()));
    tasks = Math.min(tasks, DynamicBuckets.bucketLimit(options));
    int multiple = tasks - tasks % Math.min(assigners, tasks);
    return table.copy(
        Map.of(CoreOptions.DYNAMIC_BUCKET_ASSIGNER_PARALLELISM.key(), Integer.toString(multiple)));
  }

  /**
   * Runs a statement's write to a table under a {@link CommitGuard}. If only its compaction loses
   * to another job, its rows are in and must not be written twice, so it compacts again.
   *
   * @return whether it did, in which case Spark took the write for failed
   */
  public static boolean run(FileStoreTable table, Runnable write) {
    try {
      GuardedTables.committing(write);
      return false;
    } catch (RuntimeException failure) {
      if (!CommitGuard.isConflict(failure) || !OwedWork.writesCompact(table)) {
        throw failure;
      }
      Snapshot rows =
          GuardedTables.guardOf(table, CommitGuard.class)
              .flatMap(CommitGuard::committed)
              .orElseThrow(() -> failure);
      LOG.warn("{} changed under this write, so it compacts again", table.fullName());
      OwedWork.finish(table, rows, CommitProtocol.STATEMENT.compactsFully(table.coreOptions()));
      return true;
    }
  }
}
