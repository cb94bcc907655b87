package dev.spillway.spark.sink;

import dev.spillway.spark.sink.CommitJournal.Entry;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.WriteErrors;
import java.io.FileNotFoundException;
import java.util.List;
import java.util.Objects;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.SnapshotManager;

/**
 * The exactly-once commit of one micro-batch.
 *
 * <p>The whole identity is in the commit user. Paimon's commit identifier stays that of a batch
 * job, as with stock's sink, because readers and partition expiry give that value a meaning.
 */
public final class MicroBatchCommit implements CommitProtocol {
  private final CommitJournal journal;
  private final long batchId;
  private final long plannedAt;
  private final String identity;

  public MicroBatchCommit(CommitJournal journal, String queryId, long batchId, long plannedAt) {
    this.journal = journal;
    this.batchId = batchId;
    this.plannedAt = plannedAt;
    this.identity = "spillway-v1-" + queryId + "-" + batchId;
  }

  /** Whether an earlier run committed this batch. Fails where that cannot be known. */
  public boolean isAlreadyIn(FileStoreTable table) {
    Entry last = journal.latest();
    if (last == null || last.batchId() < batchId) {
      return false;
    }
    if (last.batchId() == batchId && !last.committed() && !hasSnapshotOf(table, last)) {
      return false;
    }
    if (last.batchId() > batchId || last.plannedAt() != plannedAt) {
      throw WriteErrors.checkpointRewound(
          table.fullName(), batchId, last.batchId(), journal.directory());
    }
    if (!last.committed()) {
      journal.confirm(last);
    }
    return true;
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
    paimonCommit.run();
    journal.confirm(pending);
  }

  /** Newest first, because expiry works from the oldest: after a gap there is nothing to find. */
  private boolean hasSnapshotOf(FileStoreTable table, Entry pending) {
    SnapshotManager snapshots = table.snapshotManager();
    for (long id = latestId(snapshots); id > pending.afterSnapshot(); id--) {
      try {
        if (snapshots.tryGetSnapshot(id).commitUser().endsWith(identity)) {
          return true;
        }
      } catch (FileNotFoundException expired) {
        throw WriteErrors.outcomeUnknown(table.fullName(), batchId, id, journal.pathOf(pending));
      }
    }
    return false;
  }

  private static long latestId(SnapshotManager snapshots) {
    return Objects.requireNonNullElse(snapshots.latestSnapshotId(), 0L);
  }
}
