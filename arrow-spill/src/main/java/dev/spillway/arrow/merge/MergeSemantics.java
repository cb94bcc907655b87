package dev.spillway.arrow.merge;

import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.KeyValue;
import org.apache.paimon.mergetree.compact.MergeFunction;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyTableUtils;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * How the records of one key become one. It holds a merge function, so it serves one thread.
 *
 * @param levelsHoldTotals whether, of the records above level 0, only the one in the lowest level
 *     counts, since a compaction with lookups has merged the others into it
 * @param mergesLoneRecords whether the only record of a key goes through the function too
 * @param stores whether the results go to a file, and not to a reader
 */
public record MergeSemantics(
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
    return of(table, readType, true, false);
  }

  /** Paimon looks keys up when it compacts level-0 files of a table that needs lookups. */
  public static MergeSemantics ofCompaction(FileStoreTable table, boolean looksUp) {
    return of(table, null, true, looksUp);
  }

  private static MergeSemantics of(
      FileStoreTable table, @Nullable RowType readType, boolean stored, boolean looksUp) {
    CoreOptions options = table.coreOptions();
    return new MergeSemantics(
        options.mergeEngine(),
        PrimaryKeyTableUtils.createMergeFunctionFactory(table.schema()).create(readType),
        options.ignoreDelete(),
        stored && options.needLookup() && options.mergeEngine() != MergeEngine.FIRST_ROW,
        looksUp,
        new DecimalSums(options, readType == null ? table.rowType() : readType),
        readType == null);
  }
}
