package dev.spillway.spark.write;

import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.commit.OwedWork;
import dev.spillway.spark.commit.Renumbering;
import dev.spillway.spark.job.Messages;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One job of the columnar writer: tells its tasks what to write, then commits or deletes their
 * files.
 */
public final class WriteCommitter {
  private static final Logger LOG = LoggerFactory.getLogger(WriteCommitter.class);

  private final WriteTarget target;
  private final CommitProtocol protocol;
  private final Consumer<List<CommitMessage>> afterCommit;
  private final TaskSpec spec;
  private final CommitGuard guard;

  /** What was last offered to Paimon, where that is no longer what the tasks wrote. */
  private volatile @Nullable List<CommitMessage> offered;

  /** Make it before the tasks start, since its guard must know the table as they will find it. */
  public WriteCommitter(
      WriteTarget target, CommitProtocol protocol, Consumer<List<CommitMessage>> afterCommit) {
    this(target, CommitGuard.of(target.table(), CommitGuard.Reads.NOTHING), protocol, afterCommit);
  }

  WriteCommitter(
      WriteTarget target,
      CommitGuard guard,
      CommitProtocol protocol,
      Consumer<List<CommitMessage>> afterCommit) {
    this.guard = guard;
    this.target = target;
    this.protocol = protocol;
    this.afterCommit = afterCommit;
    CoreOptions options = target.table().coreOptions();
    this.spec =
        new TaskSpec(
            target.table(),
            protocol.commitUser(options),
            target.overwritten() != null,
            protocol.compactsFully(options));
  }

  public TaskSpec spec() {
    return spec;
  }

  public void commit(List<CommitMessage> messages) {
    protocol.commit(
        target.table(),
        messages,
        () -> {
          commitRowsThenCompaction(messages);
          afterCommit.accept(messages);
        });
  }

  public void abort(List<CommitMessage> messages) {
    if (guard.mayHaveCommitted()) {
      // A commit can throw after its snapshot is visible. Deleting would then break the table.
      LOG.warn("The commit to {} may have succeeded, so its files are kept", target);
    } else {
      target.discard(Objects.requireNonNullElse(offered, messages));
    }
  }

  /** The tasks' compaction is thrown away and done again wherever it has gone stale. */
  private void commitRowsThenCompaction(List<CommitMessage> written) {
    FileStoreTable table = guard.on(target.table());
    List<CommitMessage> compaction = Messages.compaction(written);
    // Under an older schema, it loses what other writers have since put in newer columns.
    boolean stale =
        !compaction.isEmpty()
            && target.overwritten() == null
            && !LatestSchema.of(table).rowType().equals(table.rowType());
    List<CommitMessage> messages = stale ? Messages.rows(written) : written;
    var renumbering = new Renumbering(target.table());
    try {
      for (int losses = 0; ; losses++) {
        try {
          target.withTable(table).commit(spec.commitUser(), messages);
          break;
        } catch (Renumbering.Needed overtaken) {
          if (losses >= table.coreOptions().commitMaxRetries()) {
            throw overtaken;
          }
          LOG.info("Another job wrote the same buckets of {} first", table.fullName());
          stale = true;
          messages = renumbering.apply(Messages.rows(messages), overtaken);
          offered = messages;
        }
      }
    } catch (RuntimeException failure) {
      if (!CommitGuard.isConflict(failure) || guard.committed().isEmpty()) {
        throw failure;
      }
      stale = true;
    } finally {
      if (stale) {
        target.discard(compaction);
      }
    }
    if (stale && !compaction.isEmpty()) {
      LOG.warn("{} changed under this write, so it compacts again", table.fullName());
      OwedWork.compact(LatestSchema.of(table), spec.commitUser(), written, spec.fullCompaction());
    }
  }
}
