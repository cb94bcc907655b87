package dev.spillway.changelog.diff;

import dev.spillway.arrow.merge.DecimalSums;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.records.SortedRun;
import dev.spillway.changelog.records.SortedRun.Side;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.Visibility;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.mergetree.compact.MergeFunction;
import org.apache.paimon.mergetree.compact.MergeFunctionFactory;
import org.apache.paimon.table.PrimaryKeyTableUtils;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.UserDefinedSeqComparator;
import org.jspecify.annotations.Nullable;

/** Merges one key's records before and after a commit, as a batch read of either side would. */
final class BeforeAfterMerger {

  private final String tableName;
  // A merge function reuses its result, and both results are needed at once.
  private final MergeFunction<KeyValue> beforeFunction;
  private final MergeFunction<KeyValue> afterFunction;
  private final @Nullable UserDefinedSeqComparator sequenceFields;
  private final RowEquality equality;

  private final boolean newestWins;
  private final Comparator<SortedRun> mergeOrder = this::compare;
  private final DecimalSums sums;

  BeforeAfterMerger(SourceTable table) {
    RowType rowType = table.schema().logicalRowType();
    CoreOptions options = table.store().options();
    MergeFunctionFactory<KeyValue> functions =
        PrimaryKeyTableUtils.createMergeFunctionFactory(table.schema());
    this.tableName = table.name();
    this.beforeFunction = functions.create();
    this.afterFunction = functions.create();
    this.sequenceFields = UserDefinedSeqComparator.create(rowType, options);
    this.equality = new RowEquality(rowType);
    this.newestWins = Visibility.newestRecordWins(options);
    this.sums = new DecimalSums(options, rowType);
  }

  /** Whether records with a lower sequence number than this one can be left out of the merge. */
  boolean hidesOlder(KeyValue record, Step step) {
    // A retraction may be ignored, by 'ignore-delete'.
    return newestWins && record.isAdd() && step.visibility() == Visibility.MERGED;
  }

  /** Puts the runs that stand on one key into the order in which their records merge. */
  void sort(List<SortedRun> runs) {
    if (runs.size() > 1) {
      runs.sort(mergeOrder);
    }
  }

  /** The visible row on one side, or null. It is valid until the next merge of that side. */
  @Nullable InternalRow merge(List<SortedRun> sorted, Side side, Step step) {
    if (inOneBucket(sorted)) {
      return mergeBucket(sorted, side, step);
    }
    // A key that returns to a partition may get another bucket than its tombstone has, and each
    // bucket has sequence numbers of its own.
    List<List<SortedRun>> showing =
        sorted.stream().collect(Collectors.groupingBy(SortedRun::bucket)).values().stream()
            .filter(bucket -> mergeBucket(bucket, side, step) != null)
            .toList();
    if (showing.size() > 1) {
      throw TableErrors.keyInTwoBuckets(tableName, step.snapshot());
    }
    return showing.isEmpty() ? null : mergeBucket(showing.get(0), side, step);
  }

  private @Nullable InternalRow mergeBucket(List<SortedRun> sorted, Side side, Step step) {
    int count = 0;
    int topLevel = Integer.MAX_VALUE;
    KeyValue result = null;
    for (int i = 0; i < sorted.size(); i++) {
      SortedRun run = sorted.get(i);
      if (isLive(run, side)) {
        count++;
        result = run.record();
        topLevel = result.level() > 0 ? Math.min(topLevel, result.level()) : topLevel;
      }
    }
    // Paimon shows a key's only record as it is, which is not always what the function would give.
    if (count > 1) {
      result =
          switch (step.visibility()) {
            case MERGED -> fold(sorted, side, Integer.MAX_VALUE);
            case MERGED_TOTALS -> fold(sorted, side, topLevel);
            case COMPACTED, ROWS, TRACKED_ROWS ->
                throw TableErrors.keyShownTwice(tableName, step.snapshot());
          };
    }
    return result != null && result.isAdd() ? sums.hideOverflows(result.value()) : null;
  }

  /** The visible row of records that are in order already. */
  @Nullable InternalRow merge(List<KeyValue> records, boolean totals, Side side) {
    KeyValue result = records.get(0);
    if (records.size() > 1) {
      int deepest =
          records.stream()
              .mapToInt(KeyValue::level)
              .filter(level -> totals && level > 0)
              .min()
              .orElse(Integer.MAX_VALUE);
      MergeFunction<KeyValue> function = side == Side.BEFORE ? beforeFunction : afterFunction;
      function.reset();
      records.stream().filter(record -> record.level() <= deepest).forEach(function::add);
      result = function.getResult();
    }
    return result != null && result.isAdd() ? sums.hideOverflows(result.value()) : null;
  }

  private static boolean inOneBucket(List<SortedRun> runs) {
    for (int i = 1; i < runs.size(); i++) {
      if (!runs.get(i).bucket().equals(runs.get(0).bucket())) {
        return false;
      }
    }
    return true;
  }

  boolean same(InternalRow before, InternalRow after) {
    return equality.same(before, after);
  }

  private @Nullable KeyValue fold(List<SortedRun> sorted, Side side, int deepestLevel) {
    MergeFunction<KeyValue> function = side == Side.BEFORE ? beforeFunction : afterFunction;
    function.reset();
    for (int i = 0; i < sorted.size(); i++) {
      SortedRun run = sorted.get(i);
      if (isLive(run, side) && run.record().level() <= deepestLevel) {
        function.add(run.record());
      }
    }
    return function.getResult();
  }

  private static boolean isLive(SortedRun run, Side side) {
    return run.side() == side || run.side() == Side.BOTH;
  }

  private int compare(SortedRun firstRun, SortedRun secondRun) {
    KeyValue first = firstRun.record();
    KeyValue second = secondRun.record();
    int order = sequenceFields == null ? 0 : sequenceFields.compare(first.value(), second.value());
    if (order == 0) {
      order = Long.compare(first.sequenceNumber(), second.sequenceNumber());
    }
    return order != 0 ? order : Boolean.compare(first.isAdd(), second.isAdd());
  }
}
