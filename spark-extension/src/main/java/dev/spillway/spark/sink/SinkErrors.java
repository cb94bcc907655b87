package dev.spillway.spark.sink;

import dev.spillway.SpillwayException;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** The sink's errors for users. Each gives the problem, the cause and the remedy. */
final class SinkErrors {
  private SinkErrors() {}

  static SpillwayException noSnapshotsForTxn(String table) {
    return new SpillwayException(
        """
        Cannot honour 'txnAppId' and 'txnVersion' for %s: it is a format table, which has no \
        snapshots to commit. Write to an ordinary Paimon table, or remove both options.\
        """
            .formatted(table));
  }

  static SpillwayException tableReplaced(String table) {
    return new SpillwayException(
        """
        Cannot go on writing to %s: it was replaced by a table with other columns or keys while \
        this query ran. Check that the query fits the new table, and restart it.\
        """
            .formatted(table));
  }

  static SpillwayException updateModeNeedsKey(String table) {
    return new SpillwayException(
        """
        Cannot stream to %s in update mode: it has no primary key, so an updated row could not \
        replace the old one. Use append or complete mode, or a primary-key table.\
        """
            .formatted(table));
  }

  static SpillwayException outcomeUnknown(
      String table, long batchId, long expiredSnapshot, Path record) {
    return new SpillwayException(
        """
        Cannot tell whether batch %d is already in %s: the query stopped during that commit, and \
        snapshot %d, which may have held it, has since expired. Look for the batch's rows in the \
        table. If they are there, change the suffix of %s to .committed; if not, delete that \
        file. Then restart the query. A longer 'snapshot.time-retained' prevents this.\
        """
            .formatted(batchId, table, expiredSnapshot, record));
  }

  static SpillwayException checkpointRewound(
      String table, long batchId, long recordedBatchId, Path journal) {
    return new SpillwayException(
        """
        Cannot write batch %d to %s: this query has already sent it batch %d, from offsets that \
        the checkpoint no longer has. Writing could repeat rows, and skipping could lose some. \
        Restore the checkpoint's offsets, or delete %s to accept repeated rows.\
        """
            .formatted(batchId, table, recordedBatchId, journal));
  }

  static SpillwayException eventTooLate(
      String table, long version, long forgotten, Throwable cause) {
    return new SpillwayException(
        """
        Cannot tell whether an event of version %d is outdated in %s: the table has taken events \
        up to version %d whose keys it no longer knows, after 'lateEventRetention'. To leave such \
        events out, filter the query with _commit_version > %3$d. If the versions of your events \
        are not meant to be compared across batches, set that write option to 0.\
        """
            .formatted(version, table, forgotten),
        cause);
  }

  static SpillwayException unreadableRecord(String record, @Nullable Throwable cause) {
    return new SpillwayException(
        """
        Cannot read the commit record %s: it is damaged, or a newer Spillway wrote it. Restore \
        the file, or run the Spillway version that last ran this query.\
        """
            .formatted(record),
        cause);
  }
}
