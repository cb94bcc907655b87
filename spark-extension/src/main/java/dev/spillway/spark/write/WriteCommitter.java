package dev.spillway.spark.write;

import dev.spillway.spark.write.exec.TaskResult;
import dev.spillway.spark.write.exec.TaskSpec;
import dev.spillway.spark.write.exec.TaskWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One job of the columnar writer: makes its tasks' writers, then commits or deletes their files.
 */
public final class WriteCommitter implements BatchWrite {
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

  @Override
  public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    LOG.info("Spillway writes to {} with {} tasks", target, info.numPartitions());
    TaskSpec shipped = spec;
    return (partitionId, taskId) -> new TaskWriter(shipped);
  }

  @Override
  public void commit(WriterCommitMessage[] results) {
    List<CommitMessage> messages = messagesOf(results);
    protocol.commit(
        target.table(),
        () -> {
          commitAttempted = true;
          target.commit(spec.commitUser(), messages);
          afterCommit.accept(messages);
        });
  }

  @Override
  public void abort(WriterCommitMessage[] results) {
    if (commitAttempted) {
      // A commit can throw after its snapshot is visible. Deleting would then break the table.
      LOG.warn("The commit to {} may have succeeded, so its files are kept", target);
    } else {
      target.discard(messagesOf(results));
    }
  }

  /** A task that had no rows, or did not finish, has a null result. */
  private static List<CommitMessage> messagesOf(WriterCommitMessage[] results) {
    return Arrays.stream(results)
        .filter(Objects::nonNull)
        .flatMap(result -> ((TaskResult) result).messages().stream())
        .toList();
  }
}
