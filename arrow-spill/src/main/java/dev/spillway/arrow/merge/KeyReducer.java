package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.mergetree.compact.MergeFunction;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Turns ordered records into one for each key, in columns: by picking one of them, or by a {@link
 * ColumnMerge}. Only the records of keys that neither can do become objects, for Paimon's function.
 */
public final class KeyReducer implements AutoCloseable {
  static final int NONE = -1;
  private static final int MIN_MOVED_ROWS = 16;
  private static final long KEPT_BYTES = 16 << 20;

  private final RecordLayout layout;
  private final MergeSemantics rule;
  private final boolean dropRetractions;
  private final Batch records;
  private final @Nullable ColumnMerge columns;
  private int[] counting = new int[0];

  /** Whether the function holds the first records of a key that has not ended. */
  private boolean merging;

  public KeyReducer(
      RecordLayout layout,
      MergeSemantics rule,
      boolean dropRetractions,
      BufferAllocator allocator) {
    this.layout = layout;
    this.rule = rule;
    this.dropRetractions = dropRetractions;
    this.columns = ColumnMerge.of(rule, layout);
    this.records = layout.newStoredBatch(allocator);
  }

  /** The results so far, in a data file's columns. The caller empties the batch. */
  public Batch records() {
    return records;
  }

  /**
   * Takes the next records.
   *
   * @param rows starts with their row numbers in order, and is overwritten
   * @param lastKeyGoesOn whether the next call starts with the last key of this one. Records from
   *     data files must come in whole keys.
   */
  public void add(Batch batch, int[] rows, int count, boolean lastKeyGoesOn) {
    int kept = 0;
    for (int start = 0; start < count; ) {
      int end = layout.endOfKey(batch, rows, start, count);
      boolean goesOn = lastKeyGoesOn && end == count;
      int picked = merging ? NONE : pick(batch, rows, start, end, goesOn);
      if (picked == NONE) {
        takePicked(batch, rows, kept);
        kept = 0;
        merge(batch, rows, start, end, goesOn);
      } else if (!goesOn && !(dropRetractions && isRetraction(batch, picked))) {
        rows[kept++] = picked;
      }
      start = end;
    }
    flushPlanned(batch);
    move(batch, rows, kept);
    hideOverflows(records);
  }

  /**
   * The row that a reader sees of one key's records, or {@link #NONE}. A row that is none of them
   * is there after {@link #finish}.
   */
  int visibleRow(Batch batch, int[] rows, int count) {
    int row = pick(batch, rows, 0, count, false);
    if (row != NONE) {
      return isRetraction(batch, row) ? NONE : row;
    }
    int before = merged();
    merge(batch, rows, 0, count, false);
    return merged() > before ? batch.rows() + before : NONE;
  }

  /** Appends those rows to the batch's stored columns. */
  void finish(Batch batch) {
    flushPlanned(batch);
    new Batch(batch.columns().subList(0, layout.storedCount())).append(records, 0, records.rows());
    records.reset(KEPT_BYTES);
    hideOverflows(batch);
  }

  @Override
  public void close() {
    records.close();
  }

  private void hideOverflows(Batch results) {
    if (!rule.stores()) {
      rule.sums().hideOverflows(layout.values(results));
    }
  }

  private int merged() {
    return records.rows() + (columns == null ? 0 : columns.size());
  }

  /** Among merged keys, a few picked rows cost less in the same plan than by themselves. */
  private void takePicked(Batch batch, int[] rows, int count) {
    if (columns != null && count < MIN_MOVED_ROWS) {
      for (int i = 0; i < count; i++) {
        columns.copy(rows[i]);
      }
    } else {
      flushPlanned(batch);
      move(batch, rows, count);
    }
  }

  private void flushPlanned(Batch batch) {
    if (columns != null) {
      columns.flush(batch, records);
    }
  }

  /** The row that the merge function would give back unchanged, if that is known. */
  private int pick(Batch batch, int[] rows, int start, int end, boolean goesOn) {
    if (end - start == 1 && !goesOn && !rule.mergesLoneRecords()) {
      return rows[start];
    }
    int last = rows[end - 1];
    return switch (rule.engine()) {
      case DEDUPLICATE ->
          counts(batch, last, totalLevel(batch, rows, start, end))
                  && !(rule.ignoresRetractions() && isRetraction(batch, last))
              ? last
              : NONE;
      case FIRST_ROW -> goesOn || hasRetraction(batch, rows, start, end) ? NONE : rows[start];
      case PARTIAL_UPDATE, AGGREGATE -> NONE;
    };
  }

  private void merge(Batch batch, int[] rows, int start, int end, boolean goesOn) {
    counting = counting.length < end - start ? new int[2 * (end - start)] : counting;
    int totalLevel = totalLevel(batch, rows, start, end);
    int count = 0;
    for (int i = start; i < end; i++) {
      if (counts(batch, rows[i], totalLevel)) {
        counting[count++] = rows[i];
      }
    }
    if (merging || goesOn || columns == null || !columns.merge(batch, counting, count)) {
      flushPlanned(batch);
      mergeObjects(batch, count, goesOn);
    }
  }

  private void mergeObjects(Batch batch, int count, boolean goesOn) {
    MergeFunction<KeyValue> function = rule.function();
    if (!merging) {
      function.reset();
    }
    InternalRow key = PaimonValues.row(batch.columns(), layout.keyType(), counting[0]);
    for (int i = 0; i < count; i++) {
      int row = counting[i];
      function.add(
          new KeyValue()
              .replace(
                  key,
                  layout.sequences(batch).longAt(row),
                  RowKind.fromByteValue((byte) layout.kinds(batch).intAt(row)),
                  PaimonValues.row(layout.values(batch), layout.valueType(), row)));
    }
    merging = goesOn;
    KeyValue result = goesOn ? null : function.getResult();
    if (result != null && (result.isAdd() || !dropRetractions)) {
      if (rule.stores()) {
        rule.sums().checkStorable(result.value());
      } else {
        result.replaceValue(rule.sums().hideOverflows(result.value()));
      }
      layout.append(result, records);
    }
  }

  /** The lowest level above 0 that has the key, if only that one counts. */
  private int totalLevel(Batch batch, int[] rows, int start, int end) {
    int lowest = Integer.MAX_VALUE;
    for (int i = start; rule.levelsHoldTotals() && i < end; i++) {
      int level = layout.levels(batch).intAt(rows[i]);
      lowest = level > 0 ? Math.min(lowest, level) : lowest;
    }
    return lowest;
  }

  private boolean counts(Batch batch, int row, int totalLevel) {
    return !rule.levelsHoldTotals() || layout.levels(batch).intAt(row) <= totalLevel;
  }

  private boolean hasRetraction(Batch batch, int[] rows, int start, int end) {
    for (int i = start; i < end; i++) {
      if (isRetraction(batch, rows[i])) {
        return true;
      }
    }
    return false;
  }

  private boolean isRetraction(Batch batch, int row) {
    return RecordOrder.isRetraction(layout.kinds(batch).intAt(row));
  }

  private void move(Batch batch, int[] rows, int count) {
    int adjacent = 0;
    while (adjacent < count && rows[adjacent] == rows[0] + adjacent) {
      adjacent++;
    }
    if (adjacent < count) {
      records.gather(batch, rows, 0, count);
    } else if (count > 0) {
      records.append(batch, rows[0], rows[0] + count);
    }
  }
}
