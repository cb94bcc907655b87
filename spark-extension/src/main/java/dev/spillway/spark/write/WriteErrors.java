package dev.spillway.spark.write;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.support.Fallback;
import dev.spillway.spark.settings.Settings;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** The write path's errors for users. Each gives the problem, the cause and the remedy. */
public final class WriteErrors {
  private WriteErrors() {}

  static SpillwayException strict(StockWrite stock) {
    return new SpillwayException(
        """
        Spillway cannot write to %s, and %s=true forbids Paimon's own writer. Set it to \
        false, or remove the cause. %s\
        """
            .formatted(stock.causes(), Settings.STRICT.name(), stock.remedies()));
  }

  public static SpillwayException repeatedMatch(String table, Throwable cause) {
    return new SpillwayException(
        """
        Nothing was merged into %s: some of its rows match more than one source rows, so it is \
        unclear which should apply. Remove the duplicates from the source, or narrow the ON \
        condition.\
        """
            .formatted(table),
        cause);
  }

  public static SpillwayException schemaChanged(String table, Fallback mismatch) {
    return new SpillwayException(
        """
        Nothing was written to %s: its schema changed while this write was merging its own into \
        it (%s). Run the write again.\
        """
            .formatted(table, mismatch));
  }

  public static SpillwayException updateModeNeedsKey(String table) {
    return new SpillwayException(
        """
        Cannot stream to %s in update mode: it has no primary key, so an updated row could not \
        replace the old one. Use append or complete mode, or a primary-key table.\
        """
            .formatted(table));
  }

  public static SpillwayException outcomeUnknown(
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

  public static SpillwayException checkpointRewound(
      String table, long batchId, long recordedBatchId, Path journal) {
    return new SpillwayException(
        """
        Cannot write batch %d to %s: this query has already sent it batch %d, from offsets that \
        the checkpoint no longer has. Writing could repeat rows, and skipping could lose some. \
        Restore the checkpoint's offsets, or delete %s to accept repeated rows.\
        """
            .formatted(batchId, table, recordedBatchId, journal));
  }

  public static SpillwayException unreadableRecord(Path record, @Nullable Throwable cause) {
    return new SpillwayException(
        """
        Cannot read the commit record %s: it is damaged, or a newer Spillway wrote it. Restore \
        the file, or run the Spillway version that last ran this query.\
        """
            .formatted(record),
        cause);
  }
}
