package dev.spillway.arrow.record;

import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.KeyValue;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.compact.MergeFunction;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyTableUtils;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Paimon's rules for how the records of one key become one. {@link RecordOrder} has their order,
 * and {@code SequenceTies} what happens where that leaves a tie. It holds a merge function, so it
 * serves one thread.
 *
 * @param levelsHoldTotals whether, of the records above level 0, only the one in the lowest level
 *     counts, since a compaction with lookups has merged the others into it
 * @param mergesLoneRecords whether the only record of a key goes through the function too
 * @param stores whether the results go to a file, and not to a reader
 */
public record MergeSemantics(
    CoreOptions options,
    List<String> primaryKeys,
    MergeEngine engine,
    MergeFunction<KeyValue> function,
    boolean ignoresRetractions,
    boolean levelsHoldTotals,
    boolean mergesLoneRecords,
    DecimalSums sums,
    boolean stores) {

  public static MergeSemantics ofNewRows(FileStoreTable table) {
    return of(table, null, false, false);
  }

  public static MergeSemantics ofRead(FileStoreTable table, RowType readType) {
    return ofRead(table, readType, levelsHoldTotals(table.coreOptions()));
  }

  /** For files that were compacted under other options than the table has now. */
  public static MergeSemantics ofRead(
      FileStoreTable table, RowType readType, boolean levelsHoldTotals) {
    return of(table, readType, levelsHoldTotals, false);
  }

  /** Paimon looks keys up when it compacts level-0 files of a table that needs lookups. */
  public static MergeSemantics ofCompaction(FileStoreTable table, boolean looksUp) {
    return of(table, null, levelsHoldTotals(table.coreOptions()), looksUp);
  }

  public static boolean levelsHoldTotals(CoreOptions options) {
    return options.needLookup() && options.mergeEngine() != MergeEngine.FIRST_ROW;
  }

  /** Whether a key's row is its record with the highest sequence number, whatever the values. */
  public static boolean newestWins(CoreOptions options) {
    return options.mergeEngine() == MergeEngine.DEDUPLICATE && options.sequenceField().isEmpty();
  }

  /** The highest sequence number in a file. Under snapshot ordering, all records take its least. */
  public static long newestIn(DataFileMeta file) {
    return Math.max(file.minSequenceNumber(), file.maxSequenceNumber());
  }

  private static MergeSemantics of(
      FileStoreTable table, @Nullable RowType readType, boolean totals, boolean looksUp) {
    CoreOptions options = table.coreOptions();
    return new MergeSemantics(
        options,
        table.primaryKeys(),
        options.mergeEngine(),
        PrimaryKeyTableUtils.createMergeFunctionFactory(table.schema()).create(readType),
        options.ignoreDelete(),
        totals,
        looksUp,
        new DecimalSums(options, readType == null ? table.rowType() : readType),
        readType == null);
  }
}
