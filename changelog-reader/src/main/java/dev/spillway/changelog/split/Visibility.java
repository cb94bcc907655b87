package dev.spillway.changelog.split;

import dev.spillway.arrow.record.MergeSemantics;
import org.apache.paimon.CoreOptions;

/**
 * The kinds of table, by how the rows that a reader sees follow from the stored records. In every
 * kind, a record that a deletion vector marks is not there.
 */
public enum Visibility {
  /** A row is the merge of all records of its key. */
  MERGED,

  /** Writers look old rows up, so a key's first record above level 0 includes the deeper ones. */
  MERGED_TOTALS,

  /** Deletion vectors and first-row: level 0 is hidden, and a key has one record above it. */
  COMPACTED,

  /** An append table: each record is a row, and rows may repeat. */
  ROWS,

  /** The same, where a row keeps an id through updates. */
  TRACKED_ROWS;

  public static Visibility of(boolean keyed, CoreOptions options) {
    if (!keyed) {
      return options.rowTrackingEnabled() ? TRACKED_ROWS : ROWS;
    }
    if (options.batchScanSkipLevel0()) {
      return COMPACTED;
    }
    // Where the newest record wins anyway, totals make no difference.
    boolean totals =
        MergeSemantics.levelsHoldTotals(options) && !MergeSemantics.newestWins(options);
    return totals || options.deletionVectorsEnabled() ? MERGED_TOTALS : MERGED;
  }

  public boolean keyed() {
    return this != ROWS && this != TRACKED_ROWS;
  }

  /** Whether a changed row also depends on the files that a commit leaves alone. */
  public boolean merges() {
    return this == MERGED || this == MERGED_TOTALS;
  }

  public boolean shows(BucketFile file) {
    return this != COMPACTED || file.meta().level() > 0;
  }

  /** Equal for two shown files if the same record means the same in both. */
  public String identity(BucketFile file) {
    return this == MERGED_TOTALS ? file.placement() : file.name();
  }
}
