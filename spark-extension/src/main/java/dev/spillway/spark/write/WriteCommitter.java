package dev.spillway.spark.write;

import java.util.List;
import java.util.function.Consumer;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.sink.CommitMessage;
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
  private volatile boolean commitAttempted;

  public WriteCommitter(
      WriteTarget target, CommitProtocol protocol, Consumer<List<CommitMessage>> afterCommit) {
    this.target = target;
    this.protocol = protocol;
    this.afterCommit = afterCommit;
    CoreOptions options = target.table().coreOptions();
    Integer deltaCommits = options.fullCompactionDeltaCommits();
    this.spec =
        new TaskSpec(
            target.table(),
            protocol.commitUser(options),
            target.overwritten() != null,
            deltaCommits != null && deltaCommits > 0 && protocol.isFullCompactionDue(deltaCommits));
  }

  public TaskSpec spec() {
    return spec;
  }

  public void commit(List<CommitMessage> messages) {
    protocol.commit(
        target.table(),
        () -> {
          commitAttempted = true;
          target.commit(spec.commitUser(), messages);
          afterCommit.accept(messages);
        });
  }

  public void abort(List<CommitMessage> messages) {
    if (commitAttempted) {
      // A commit can throw after its snapshot is visible. Deleting would then break the table.
      LOG.warn("The commit to {} may have succeeded, so its files are kept", target);
    } else {
      target.discard(messages);
    }
  }
}
