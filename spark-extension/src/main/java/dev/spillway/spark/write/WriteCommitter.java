package dev.spillway.spark.write;

import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.commit.OwedWork;
import java.util.List;
import java.util.function.Consumer;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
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
          commitAttempted = true;
          commitUnderLatestSchema(messages);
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

  /**
   * A compaction under an older schema loses what other writers have since put in newer columns. It
   * is thrown away and done again. The new files stay: Paimon reads each by its own schema.
   */
  private void commitUnderLatestSchema(List<CommitMessage> messages) {
    FileStoreTable table = target.table();
    List<CommitMessageImpl> all = messages.stream().map(CommitMessageImpl.class::cast).toList();
    boolean rewritesOldFiles =
        target.overwritten() == null
            && all.stream().anyMatch(message -> !message.compactIncrement().isEmpty());
    FileStoreTable latest = rewritesOldFiles ? LatestSchema.of(table) : table;
    if (latest.rowType().equals(table.rowType())) {
      target.commit(spec.commitUser(), messages);
      return;
    }
    LOG.warn("The columns of {} changed under this write, so it compacts again", table.fullName());
    target.discard(
        all.stream()
            .map(it -> with(it, DataIncrement.emptyIncrement(), it.compactIncrement()))
            .toList());
    target.commit(
        spec.commitUser(),
        all.stream()
            .map(it -> with(it, it.newFilesIncrement(), CompactIncrement.emptyIncrement()))
            .toList());
    OwedWork.compact(latest, spec.commitUser(), messages, spec.fullCompaction());
  }

  private static CommitMessage with(
      CommitMessage message, DataIncrement added, CompactIncrement compacted) {
    return new CommitMessageImpl(
        message.partition(), message.bucket(), message.totalBuckets(), added, compacted);
  }
}
