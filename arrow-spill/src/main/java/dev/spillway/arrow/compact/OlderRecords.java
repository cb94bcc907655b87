package dev.spillway.arrow.compact;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.merge.KeyFinder;
import dev.spillway.arrow.merge.KeyLookup;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.deletionvectors.BucketedDvMaintainer;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.jspecify.annotations.Nullable;

/**
 * Finds a new key's record in the levels above a compaction's output, by a merge join. The lowest
 * level that has the key counts. With deletion vectors, the record's position is marked deleted.
 */
final class OlderRecords implements KeyLookup {
  private final RecordLayout layout;
  private final List<KeyFinder> levels;
  private final Use use;
  private final @Nullable BucketedDvMaintainer vectors;

  /** What an older record does to the new ones. Only merging needs its values. */
  enum Use {
    REPLACED_BY_THEM,
    MERGED_WITH_THEM,
    DROPS_THEM;

    /** A changelog needs the old rows. */
    static Use of(CoreOptions options, boolean forChangelog) {
      if (options.mergeEngine() == CoreOptions.MergeEngine.FIRST_ROW) {
        return DROPS_THEM;
      }
      return !forChangelog && options.deletionVectorsEnabled() && MergeSemantics.newestWins(options)
          ? REPLACED_BY_THEM
          : MERGED_WITH_THEM;
    }
  }

  /** The layout is that of the new records, and the levels are in ascending order. */
  OlderRecords(
      RecordLayout layout,
      List<KeyFinder> levels,
      Use use,
      @Nullable BucketedDvMaintainer vectors) {
    this.layout = layout;
    this.levels = levels;
    this.use = use;
    this.vectors = vectors;
  }

  /** Only a key that has no record above level 0 among the inputs is looked for. */
  @Override
  public boolean find(Batch block, int[] rows, int from, int to) throws IOException {
    for (int i = from; i < to; i++) {
      if (layout.levels(block).intAt(rows[i]) > 0) {
        return true;
      }
    }
    return find(block, rows[from]);
  }

  @Override
  public void flush() {
    levels.forEach(KeyFinder::flush);
  }

  /** Returns false to drop the key's new records. */
  boolean find(Batch block, int row) throws IOException {
    int keyLength = layout.keyLengths(block).intAt(row);
    for (KeyFinder level : levels) {
      if (level.seek(layout.sortBytes(block), row, keyLength, Long.MIN_VALUE)
          && !isDeleted(level)) {
        if (vectors != null) {
          vectors.notifyNewDeletion(level.fileName(), level.position());
        }
        if (use == Use.MERGED_WITH_THEM) {
          level.appendTo(block);
        }
        return use != Use.DROPS_THEM;
      }
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    Closing.all(levels);
  }

  /** Asked for each hit, since that costs less than leaving deleted records out of every batch. */
  private boolean isDeleted(KeyFinder level) {
    DeletionVector deleted =
        vectors == null ? null : vectors.deletionVectors().get(level.fileName());
    return deleted != null && deleted.isDeleted(level.position());
  }
}
