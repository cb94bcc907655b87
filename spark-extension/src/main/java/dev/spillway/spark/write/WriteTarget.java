package dev.spillway.spark.write;

import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.spark.commit.GuardedTables;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.utils.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * A table, and what a commit to it replaces.
 *
 * @param overwritten the partition values to replace, empty for no restriction, null to append
 * @param operation what the snapshot says that the user did
 */
public record WriteTarget(
    FileStoreTable table, @Nullable Map<String, String> overwritten, Operation operation) {

  public static WriteTarget append(FileStoreTable table) {
    return new WriteTarget(table, null, Operation.WRITE);
  }

  /** Replaces all partitions that have these values, whether or not the write has rows for them. */
  public static WriteTarget overwrite(FileStoreTable table, Map<String, String> partition) {
    return new WriteTarget(withDynamicOverwrite(table, false), partition, Operation.OVERWRITE);
  }

  /** Replaces the partitions for which the write has rows. */
  public static WriteTarget overwriteDynamic(FileStoreTable table) {
    return new WriteTarget(withDynamicOverwrite(table, true), Map.of(), Operation.OVERWRITE);
  }

  public WriteTarget withTable(FileStoreTable evolved) {
    return new WriteTarget(evolved, overwritten, operation);
  }

  public WriteTarget withOperation(Operation named) {
    return new WriteTarget(table, overwritten, named);
  }

  /** Commits as stock's batch write does, with the same maintenance, but under a chosen user. */
  @SuppressWarnings("try") // Paimon's close() declares Exception.
  public void commit(String commitUser, List<CommitMessage> messages) {
    boolean ignoreEmpty =
        table
            .coreOptions()
            .toConfiguration()
            .getOptional(CoreOptions.SNAPSHOT_IGNORE_EMPTY_COMMIT)
            .orElse(true);
    try (TableCommitImpl commit = table.newCommit(commitUser)) {
      commit.withOverwrite(overwritten).ignoreEmptyCommit(ignoreEmpty).withOperation(operation);
      GuardedTables.committing(() -> commit.commit(messages));
    } catch (Exception e) {
      ExceptionUtils.rethrow(e);
    }
  }

  /** Whether the table has postpone buckets, and a batch write goes past them into real ones. */
  public boolean writesPostponeToRealBuckets() {
    return table.bucketMode() == BucketMode.POSTPONE_MODE
        && table.coreOptions().postponeBatchWriteFixedBucket();
  }

  /** Deletes files that no commit has been offered. */
  void discard(List<CommitMessage> messages) {
    UncommittedFiles.delete(table, messages);
  }

  @Override
  public String toString() {
    if (overwritten == null) {
      return table.fullName() + ", append";
    } else if (table.coreOptions().dynamicPartitionOverwrite()) {
      return table.fullName() + ", dynamic overwrite";
    }
    return table.fullName() + ", overwrite" + (overwritten.isEmpty() ? "" : " " + overwritten);
  }

  private static FileStoreTable withDynamicOverwrite(FileStoreTable table, boolean dynamic) {
    return table.copy(
        Map.of(CoreOptions.DYNAMIC_PARTITION_OVERWRITE.key(), Boolean.toString(dynamic)));
  }
}
