package dev.spillway.spark.commit;

import dev.spillway.CommitConflictException;
import dev.spillway.SpillwayException;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.FileStoreTable;

/** Why the guard refused a commit: the problem, the cause and the remedy. */
final class CommitErrors {
  private CommitErrors() {}

  static SpillwayException rowsChanged(FileStoreTable table, boolean known) {
    return new CommitConflictException(
        (known
                ? """
                Nothing was written to %s, because of a conflict: another job changed rows that \
                this one had read, and committing would undo that. Run the statement again.\
                """
                : """
                Nothing was written to %s, because of a possible conflict: the snapshot that this \
                job read has since expired or was rolled back, so committing could undo other \
                jobs' changes. Run the statement again, with 'snapshot.time-retained' and \
                'snapshot.num-retained.max' high enough to outlast it.\
                """)
            .formatted(table.fullName()));
  }

  static SpillwayException keysWritten(FileStoreTable table) {
    return new CommitConflictException(
        """
        Nothing was written to %s, because of a conflict: another job wrote some of the same keys \
        meanwhile, and its rows could outrank these. Run the write again.\
        """
            .formatted(table.fullName()));
  }

  static SpillwayException rowsHidden(FileStoreTable table) {
    return new CommitConflictException(
        """
        Nothing was written to %1$s, because of a conflict: some of these keys have newer rows, \
        which reads do not show until a compaction, and committing would undo them. Run \
        sys.compact on %1$s, and then the statement again.\
        """
            .formatted(table.fullName()));
  }

  static SpillwayException compactionOvertaken(FileStoreTable table) {
    return new CommitConflictException(
        """
        A compaction of %1$s was not committed, because of a conflict: another job changed the \
        same buckets meanwhile. If it was part of a write, that write's rows are in the table, so \
        do not repeat it. Run sys.compact on %1$s.\
        """
            .formatted(table.fullName()));
  }

  static SpillwayException indexChanged(FileStoreTable table) {
    return new CommitConflictException(
        """
        Nothing was written to %s, because of a conflict: another job added or removed keys in \
        the same partition meanwhile, and committing both could put one key into two dynamic \
        buckets. Run the write again. Jobs that write to one partition at once need a fixed \
        'bucket' count.\
        """
            .formatted(table.fullName()));
  }

  static SpillwayException indexLacksKeys(FileStoreTable table) {
    return new SpillwayException(
        """
        Nothing was written to %1$s: its hash index lacks keys that it holds, so this write could \
        double them. A first insert without Spillway can leave it so, under \
        'dynamic-bucket.initial-buckets'. Pause its writers, and rebuild the index with INSERT \
        OVERWRITE %1$s SELECT * FROM %1$s. If a key is already there twice, select only its right row.\
        """
            .formatted(table.fullName()));
  }

  static String keptBeingOvertaken(FileStoreTable table) {
    return """
    Nothing was written to %s, because of a conflict: other jobs kept writing the same buckets \
    before this one could put its rows after theirs. Run the write again, or raise \
    'commit.max-retries'.\
    """
        .formatted(table.fullName());
  }

  static SpillwayException otherBucketCount(
      FileStoreTable table, BinaryRow partition, int stored, int written) {
    return new SpillwayException(
        """
        Nothing was written to %s: %s has %d buckets, and this write made %d, which would put a \
        key into two. If 'bucket' was changed, set it back, or rescale by overwriting the table \
        with its own rows. If another job has just rescaled it, start this one again.\
        """
            .formatted(
                table.fullName(),
                table.partitionKeys().isEmpty()
                    ? "it"
                    : "the partition " + table.store().pathFactory().getPartitionString(partition),
                stored,
                written));
  }
}
