package dev.spillway.spark.commit;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.file.UncommittedFiles;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.utils.ExceptionUtils;

/** Commits a compaction by itself, with the usual maintenance. One that is refused is deleted. */
public final class CompactionCommit {
  private CompactionCommit() {}

  /** For {@code sys.compact}, which commits under a random user. */
  public static void ofCall(FileStoreTable table, List<CommitMessage> messages) {
    if (messages.isEmpty()) {
      return;
    }
    if (discardIfColumnsChanged(table, messages)) {
      throw new SpillwayException(
          "Cannot commit the compaction of %s: its columns changed meanwhile, so the new files could lack values. Nothing is lost. Run the call again."
              .formatted(table.fullName()));
    }
    commit(table, CoreOptions.createCommitUser(table.coreOptions().toConfiguration()), messages);
  }

  /** Under an older schema, a compaction loses what others have since put in newer columns. */
  static boolean discardIfColumnsChanged(FileStoreTable table, List<CommitMessage> messages) {
    boolean changed = !LatestSchema.of(table).rowType().equals(table.rowType());
    if (changed) {
      UncommittedFiles.delete(table, messages);
    }
    return changed;
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  static void commit(FileStoreTable table, String commitUser, List<CommitMessage> messages) {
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
}
