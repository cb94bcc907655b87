package dev.spillway.spark.write;

import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;

/** What differs between the commit of a statement and that of a micro-batch. */
public interface CommitProtocol {
  /** A statement commits once, under a random user. */
  CommitProtocol STATEMENT =
      new CommitProtocol() {
        @Override
        public String commitUser(CoreOptions options) {
          return CoreOptions.createCommitUser(options.toConfiguration());
        }

        @Override
        public boolean isFullCompactionDue(int deltaCommits) {
          return true;
        }

        @Override
        public void commit(
            FileStoreTable table, List<CommitMessage> messages, Runnable paimonCommit) {
          paimonCommit.run();
        }
      };

  String commitUser(CoreOptions options);

  /** Whether this write compacts fully, given a positive {@code full-compaction.delta-commits}. */
  boolean isFullCompactionDue(int deltaCommits);

  default boolean compactsFully(CoreOptions options) {
    Integer deltaCommits = options.fullCompactionDeltaCommits();
    return deltaCommits != null && deltaCommits > 0 && isFullCompactionDue(deltaCommits);
  }

  /** Runs Paimon's commit of these files, with whatever must be recorded around it. */
  void commit(FileStoreTable table, List<CommitMessage> messages, Runnable paimonCommit);
}
