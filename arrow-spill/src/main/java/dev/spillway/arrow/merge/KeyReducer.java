package dev.spillway.arrow.merge;

import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.file.FileShape;
import dev.spillway.arrow.file.SlotFiles;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.mergetree.compact.ReducerMergeFunctionWrapper;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyTableUtils;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Turns one slot's sorted rows into one record for each key. A key that occurs once is moved in
 * columns, and so is the last row of a repeated key under deduplicate. Under any other engine, the
 * rows of a repeated key go through Paimon's merge function.
 */
public final class KeyReducer implements AutoCloseable {
  private final RunLayout layout;
  private final BufferLimits limits;
  private final RowType keyType;
  private final RowType valueType;
  private final int[] keyColumns;
  private final @Nullable ReducerMergeFunctionWrapper function;

  /** Keys, sequence number, kind and values, as in a data file. */
  private final Batch records;

  /** The last row of the previous range, whose key may go on in the next. */
  private final Batch held;

  private int[] kept = new int[0];
  private int keptCount;
  private boolean merging;

  public KeyReducer(
      FileStoreTable table,
      FileShape shape,
      RunLayout layout,
      BufferLimits limits,
      BufferAllocator allocator) {
    this.layout = layout;
    this.limits = limits;
    this.keyType = shape.keyType();
    this.valueType = shape.valueType();
    this.keyColumns = valueType.getFieldIndices(table.schema().trimmedPrimaryKeys());
    this.function =
        table.coreOptions().mergeEngine() == CoreOptions.MergeEngine.DEDUPLICATE
            ? null
            : new ReducerMergeFunctionWrapper(
                PrimaryKeyTableUtils.createMergeFunctionFactory(table.schema()).create());
    this.records = Batch.of(KeyValue.schema(keyType, valueType).getFieldTypes(), allocator);
    this.held = layout.newBatch(allocator);
  }

  /** Takes the slot's next rows. */
  public void add(Batch batch, int from, int to, SlotFiles slot) throws IOException {
    if (kept.length < to - from) {
      kept = new int[2 * (to - from)];
    }
    if (held.rows() > 0) {
      releaseHeld(sameKey(held, 0, batch, from), slot);
    }
    BytesColumn keys = layout.sortBytes(batch);
    FixedColumn keyLengths = layout.keyLengths(batch);
    for (int row = from; row < to - 1; row++) {
      take(batch, row, keys.compare(row, keys, row + 1, keyLengths.intAt(row)) == 0, slot);
    }
    moveKept(batch, slot);
    held.append(batch, to - 1, to);
    if (records.bytes() >= limits.chunkBytes() / 2) {
      flush(slot);
    }
  }

  /** Ends the slot's rows. */
  public void finish(SlotFiles slot) throws IOException {
    if (held.rows() > 0) {
      releaseHeld(false, slot);
    }
    flush(slot);
  }

  @Override
  public void close() {
    records.close();
    held.close();
  }

  private boolean sameKey(Batch left, int leftRow, Batch right, int rightRow) {
    return layout
            .sortBytes(left)
            .compare(
                leftRow, layout.sortBytes(right), rightRow, layout.keyLengths(left).intAt(leftRow))
        == 0;
  }

  private void releaseHeld(boolean keyGoesOn, SlotFiles slot) {
    take(held, 0, keyGoesOn, slot);
    moveKept(held, slot);
    held.reset(limits.keptBytes());
  }

  private void take(Batch batch, int row, boolean keyGoesOn, SlotFiles slot) {
    if (function != null && (keyGoesOn || merging)) {
      merge(function, batch, row, keyGoesOn, slot);
    } else if (!keyGoesOn) {
      kept[keptCount++] = row;
    }
  }

  private void merge(
      ReducerMergeFunctionWrapper merger, Batch batch, int row, boolean keyGoesOn, SlotFiles slot) {
    if (!merging) {
      moveKept(batch, slot);
      merger.reset();
    }
    GenericRow value = PaimonValues.row(batch.columns(), valueType, row);
    GenericRow key = new GenericRow(keyColumns.length);
    for (int i = 0; i < keyColumns.length; i++) {
      key.setField(i, value.getField(keyColumns[i]));
    }
    long sequence = slot.firstSequence() + layout.arrivals(batch).longAt(row);
    merger.add(
        new KeyValue()
            .replace(
                key,
                sequence,
                RowKind.fromByteValue((byte) layout.kinds(batch).intAt(row)),
                value));
    merging = keyGoesOn;
    KeyValue result = keyGoesOn ? null : merger.getResult();
    if (result != null) {
      append(result.key(), result.sequenceNumber(), result.valueKind(), result.value());
    }
  }

  private void append(InternalRow key, long sequence, RowKind kind, InternalRow value) {
    List<Column> columns = records.columns();
    PaimonValues.appendRow(columns, keyType, key);
    ((FixedColumn) columns.get(keyColumns.length)).appendLong(sequence);
    ((FixedColumn) columns.get(keyColumns.length + 1)).appendInt(kind.toByteValue());
    PaimonValues.appendRow(
        columns.subList(keyColumns.length + 2, columns.size()), valueType, value);
  }

  private void moveKept(Batch batch, SlotFiles slot) {
    if (keptCount == 0) {
      return;
    }
    int next = 0;
    for (int keyColumn : keyColumns) {
      moveKept(batch.column(keyColumn), records.column(next++));
    }
    FixedColumn arrivals = layout.arrivals(batch);
    long sequences = ((FixedColumn) records.column(next++)).appendRows(keptCount);
    for (int i = 0; i < keptCount; i++) {
      MemoryUtil.putLong(sequences + 8L * i, slot.firstSequence() + arrivals.longAt(kept[i]));
    }
    moveKept(layout.kinds(batch), records.column(next++));
    for (int i = 0; i < valueType.getFieldCount(); i++) {
      moveKept(batch.column(i), records.column(next++));
    }
    keptCount = 0;
  }

  private void moveKept(Column source, Column target) {
    if (kept[keptCount - 1] - kept[0] == keptCount - 1) {
      target.append(source, kept[0], kept[0] + keptCount);
    } else {
      target.gather(source, kept, 0, keptCount);
    }
  }

  private void flush(SlotFiles slot) throws IOException {
    slot.write(records, 0, records.rows());
    records.reset(limits.keptBytes());
  }
}
