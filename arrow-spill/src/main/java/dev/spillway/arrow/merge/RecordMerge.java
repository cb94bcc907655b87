package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.KeyValue;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.SortedRun;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.IOFunction;
import org.jspecify.annotations.Nullable;

/** Merges the data files of a primary-key table as Paimon does, for one thread. */
public final class RecordMerge {
  private final RecordLayout layout;
  private final RecordOrder order;
  private final MergeSemantics rule;
  private final BufferAllocator allocator;

  /**
   * For a read.
   *
   * @param valueType the columns to read, with those that the merge function and {@code
   *     sequence.field} need
   */
  public RecordMerge(FileStoreTable table, RowType valueType, BufferAllocator allocator) {
    this(table, valueType, MergeSemantics.ofRead(table, valueType), allocator);
  }

  public RecordMerge(
      FileStoreTable table, RowType valueType, MergeSemantics rule, BufferAllocator allocator) {
    this.layout = new RecordLayout(RecordLayout.keyTypeOf(table), valueType);
    this.order = RecordOrder.ofStored(table.coreOptions(), layout);
    this.rule = rule;
    this.allocator = allocator;
  }

  public RecordLayout layout() {
    return layout;
  }

  /**
   * One record for each key of some overlapping runs, with one file of each run open at a time.
   *
   * @param opener gives a file's keys, sequence numbers, kinds and values. So does the result.
   */
  public BatchSource merge(
      List<SortedRun> section,
      IOFunction<DataFileMeta, BatchSource> opener,
      boolean dropRetractions) {
    return merge(
        section.stream().map(run -> run(run.files(), opener)).toList(), dropRetractions, null);
  }

  /** The same for runs that have all of the {@link #layout}'s columns. It closes them. */
  public MergedRecords merge(
      List<BatchSource> runs, boolean dropRetractions, @Nullable KeyLookup lookup) {
    KeyReducer reducer = new KeyReducer(layout, rule, dropRetractions, allocator);
    return new MergedRecords(new KeyGroups(layout, runs, lookup, allocator), reducer);
  }

  /** The same, for a compaction that also stores the table's changelog. */
  public StoredChanges merge(
      List<BatchSource> runs,
      boolean dropRetractions,
      @Nullable KeyLookup lookup,
      StoredChanges.Target changelog) {
    KeyGroups groups = new KeyGroups(layout, runs, lookup, allocator);
    return new StoredChanges(layout, groups, rule, dropRetractions, changelog, allocator);
  }

  /**
   * Files whose keys follow each other, with all of the {@link #layout}'s columns. Any column that
   * the opener gives after the values comes last.
   */
  public BatchSource run(List<DataFileMeta> files, IOFunction<DataFileMeta, BatchSource> opener) {
    return run(files, opener, 0);
  }

  /** The same, with a number that a {@link KeyedDiff} tells its records by. */
  public BatchSource run(
      List<DataFileMeta> files, IOFunction<DataFileMeta, BatchSource> opener, int origin) {
    return new StoredRun(files, opener, new SortColumns(layout, order, origin, allocator));
  }

  /** The same for records that {@link SequenceTies} has put in order, which the merge keeps. */
  public BatchSource run(RecordReader<List<KeyValue>> keys, int origin) {
    return new OrderedRecords(layout, order, keys, origin, allocator);
  }

  /** Looks keys up in files whose keys follow each other. */
  public KeyFinder finder(
      List<DataFileMeta> files, IOFunction<DataFileMeta, BatchSource> opener, int origin) {
    return new KeyFinder(
        layout, files, opener, new SortColumns(layout, order, origin, allocator), allocator);
  }

  /**
   * The changes among some runs, whose origins are those of {@link KeyedDiff.Side}. It closes them
   * and the lookup.
   */
  public KeyedDiff diff(
      List<BatchSource> runs, @Nullable KeyLookup shared, KeyedDiff.Conflicts conflicts) {
    return new KeyedDiff(
        layout,
        new KeyGroups(layout, runs, shared, allocator),
        shared,
        new KeyReducer(layout, rule, true, allocator),
        conflicts);
  }
}
