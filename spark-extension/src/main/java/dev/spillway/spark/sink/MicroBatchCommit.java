package dev.spillway.spark.sink;

import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.OwedWork;
import dev.spillway.spark.sink.CommitJournal.Entry;
import dev.spillway.spark.write.CommitProtocol;
import java.io.FileNotFoundException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The exactly-once commit of one micro-batch.
 *
 * <p>The whole identity is in the commit user. Paimon's commit identifier stays that of a batch
 * job, as with stock's sink, because readers and partition expiry give that value a meaning.
 */
final class MicroBatchCommit implements CommitProtocol {
  static final String USER_PREFIX = "spillway-v1-";
  private static final Logger LOG = LoggerFactory.getLogger(MicroBatchCommit.class);

  private final CommitJournal journal;
  private final long batchId;
  private final long plannedAt;
  private final boolean overwrites;
  private final String identity;

  MicroBatchCommit(
      CommitJournal journal, String queryId, long batchId, long plannedAt, boolean overwrites) {
    this.journal = journal;
    this.batchId = batchId;
    this.plannedAt = plannedAt;
    this.overwrites = overwrites;
    this.identity = USER_PREFIX + queryId + "-" + batchId;
  }

  /**
   * Whether an earlier run committed this batch, in which case all that it owed is done on return.
   * Fails where that cannot be known.
   */
  boolean finishEarlierRun(FileStoreTable table) {
    Entry last = journal.latest();
    if (last == null || last.batchId() < batchId) {
      return false;
    }
    if (last.batchId() > batchId || last.committed()) {
      checkIsThisBatch(table, last);
      return true;
    }
    Optional<Snapshot> snapshot = firstSnapshotOf(table, last);
    if (snapshot.isPresent()) {
      checkIsThisBatch(table, last);
      OwedWork.finish(table, snapshot.get(), compactsFully(table.coreOptions()));
      journal.confirm(last);
    }
    return snapshot.isPresent();
  }

  @Override
  public String commitUser(CoreOptions options) {
    String prefix = options.toConfiguration().get(CoreOptions.COMMIT_USER_PREFIX);
    return prefix == null ? identity : prefix + "_" + identity;
  }

  @Override
  public boolean isFullCompactionDue(int deltaCommits) {
    return (batchId + 1) % deltaCommits == 0;
  }

  @Override
  public void commit(FileStoreTable table, List<CommitMessage> messages, Runnable paimonCommit) {
    Entry pending = journal.begin(batchId, plannedAt, latestId(table.snapshotManager()));
    try {
      paimonCommit.run();
    } catch (RuntimeException failure) {
      // Streams that share a table compact the same files. That is no reason to stop one.
      if (CommitGuard.isConflict(failure) && finishEarlierRun(table)) {
        LOG.info("Another writer compacted {} first; batch {} did so again", table.name(), batchId);
        return;
      }
      throw failure;
    }
    journal.confirm(pending);
  }

  private void checkIsThisBatch(FileStoreTable table, Entry sent) {
    if (sent.batchId() != batchId || sent.plannedAt() != plannedAt) {
      throw SinkErrors.checkpointRewound(
          table.fullName(), batchId, sent.batchId(), journal.directory());
    }
  }

  /** Newest first, because expiry works from the oldest: after a gap there is nothing to find. */
  private Optional<Snapshot> firstSnapshotOf(FileStoreTable table, Entry pending) {
    SnapshotManager snapshots = table.snapshotManager();
    @Nullable Snapshot first = null;
    for (long id = latestId(snapshots); id > pending.afterSnapshot(); id--) {
      try {
        Snapshot snapshot = snapshots.tryGetSnapshot(id);
        first = isOurs(snapshot) ? snapshot : first;
      } catch (FileNotFoundException expired) {
        if (first == null) {
          throw SinkErrors.outcomeUnknown(table.fullName(), batchId, id, journal.pathOf(pending));
        }
        break;
      }
    }
    return Optional.ofNullable(first);
  }

  /**
   * Paimon's own writer of postpone buckets takes our user as a prefix. It may rescale them with an
   * overwrite before it appends, which is not yet the batch.
   */
  private boolean isOurs(Snapshot snapshot) {
    String user = snapshot.commitUser();
    return user.endsWith(identity)
        || (user.contains(identity + "_")
            && (overwrites || snapshot.commitKind() != CommitKind.OVERWRITE));
  }

  private static long latestId(SnapshotManager snapshots) {
    return Objects.requireNonNullElse(snapshots.latestSnapshotId(), 0L);
  }
}
