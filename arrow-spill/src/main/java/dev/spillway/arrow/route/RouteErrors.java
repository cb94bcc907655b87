package dev.spillway.arrow.route;

import dev.spillway.CommitConflictException;
import dev.spillway.SpillwayException;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/** The errors of routing that users see: the problem, the cause and the remedy. */
final class RouteErrors {
  private RouteErrors() {}

  static SpillwayException badKindColumn(String table, @Nullable Integer value) {
    return new SpillwayException(
        """
        Cannot write to table %s: the input's %s column holds %s. Give each row 0 for +I, 1 for \
        -U, 2 for +U or 3 for -D.\
        """
            .formatted(table, InputLayout.KIND, value));
  }

  static SpillwayException retractionWithoutKey(String table, RowKind kind) {
    return new SpillwayException(
        """
        Append only writer can not accept row with RowKind %s: table %s has no primary key, so a \
        row cannot be taken back. Filter such rows out, or set 'ignore-delete' to drop them.\
        """
            .formatted(kind, table));
  }

  static SpillwayException badOption(String table, String key, String accepted) {
    return new SpillwayException(
        "Cannot write to table %s: its option '%s' is out of range. Set it to %s."
            .formatted(table, key, accepted));
  }

  static SpillwayException tooManyBuckets(String table, int limit, long targetSize) {
    return new SpillwayException(
        """
        Cannot write to table %s: at %d keys a bucket, a partition needs more than the %d buckets \
        that Paimon allows. Raise 'dynamic-bucket.target-row-num'.\
        """
            .formatted(table, targetSize, limit));
  }

  static SpillwayException indexExpired(String table) {
    return new CommitConflictException(
        """
        Nothing was written to table %s: another job added or removed keys in the same partition \
        meanwhile, and the index that this one began with has expired. Run the write again.\
        """
            .formatted(table));
  }

  static SpillwayException damagedIndex(String table, IndexFileMeta file, long bytes) {
    return new SpillwayException(
        """
        Cannot write to table %s: its index file %s has %d bytes instead of %d, so the buckets of \
        some keys are unknown. Restore the file, or rebuild the index by overwriting the \
        partition with its own rows.\
        """
            .formatted(table, file.fileName(), bytes, file.rowCount() * Integer.BYTES));
  }

  static SpillwayException bucketCountGone(String table) {
    return new SpillwayException(
        """
        Nothing was written to table %s: it was emptied after this write was planned, and so has \
        no bucket count. Run the write again, or set 'postpone.default-bucket-num'.\
        """
            .formatted(table));
  }
}
