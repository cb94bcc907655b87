package dev.spillway.spark.commit;

import dev.spillway.SpillwayException;
import dev.spillway.spark.settings.Settings;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;

/** The errors of idempotent writes: the problem, the cause and the remedy. */
final class TxnErrors {
  private TxnErrors() {}

  static SpillwayException outcomeUnknown(
      FileStoreTable table, TxnId txn, TxnLog.Attempt attempt, Path record) {
    return new SpillwayException(
        """
        Cannot tell whether version %d of '%s' is already in %s: the write stopped during its \
        commit, and snapshot %d has since expired, because the consumer that kept it was \
        removed. Look for that write's rows in the table. If they are there, change the suffix \
        of %s to .committed; if not, delete that file. Then write again.\
        """
            .formatted(
                attempt.version(), txn.appId(), table.fullName(), attempt.snapshotId(), record));
  }

  static SpillwayException unknownRecord(FileStoreTable table, TxnId txn, Path record) {
    return new SpillwayException(
        """
        Cannot tell what '%s' has written to %s: a newer Spillway made the record %s, or it \
        does not belong there. Run the Spillway version that last wrote for this application, \
        or remove a stray file.\
        """
            .formatted(txn.appId(), table.fullName(), record));
  }

  static SpillwayException rolledBack(FileStoreTable table, TxnId txn, long undone) {
    return new SpillwayException(
        """
        Cannot tell whether %s is still in %s: a rollback or a fast-forward removed version %d, \
        and no snapshot shows which versions it kept. Look for this write's rows in the table. If \
        they are gone, write them under a new 'txnAppId'.\
        """
            .formatted(txn, table.fullName(), undone));
  }

  static SpillwayException mayBeRolledBack(FileStoreTable table, TxnId txn, long last) {
    return new SpillwayException(
        """
        Cannot tell whether %s is still in %s: the snapshot of version %d has expired, and a \
        rollback or a fast-forward may have removed it first. Look for this write's rows in the \
        table. If they are gone, write them under a new 'txnAppId'.\
        """
            .formatted(txn, table.fullName(), last));
  }

  static SpillwayException newCheckpoint(FileStoreTable table, TxnId txn, long last) {
    return new SpillwayException(
        """
        Nothing was written to %s: it has version %d of '%s' from another streaming query, and \
        this query's batch ids began at 0 again, so its new batches would be skipped. Give this \
        query a new 'txnAppId', and have it read only what the table lacks; or go back to the old \
        checkpoint.\
        """
            .formatted(table.fullName(), last, txn.appId()));
  }

  static SpillwayException versionStillSet(FileStoreTable table, TxnId txn) {
    return new SpillwayException(
        """
        Nothing was written to %s: this session used %s for a different statement, so this one \
        would be skipped as a repeat. Raise '%s' for each statement, or RESET it and '%s'.\
        """
            .formatted(
                table.fullName(), txn, Settings.TXN_VERSION.name(), Settings.TXN_APP_ID.name()));
  }
}
