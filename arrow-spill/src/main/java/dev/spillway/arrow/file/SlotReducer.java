package dev.spillway.arrow.file;

import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.KeyReducer;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RunLayout;
import dev.spillway.arrow.sort.RowSorter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;

/**
 * Turns a keyed slot's sorted rows into records: all of them for the changelog, and one for each
 * key for the data files. It serves one slot at a time.
 */
public final class SlotReducer implements AutoCloseable {
  private final RunLayout runs;
  private final RecordLayout layout;
  private final BufferLimits limits;
  private final int[] keyColumns;
  private final KeyReducer reducer;
  private final FixedColumn sequences;

  /** The last row of the previous range, whose key may go on in the next. */
  private final Batch held;

  private int[] rows = new int[0];

  public SlotReducer(FileStoreTable table, RecordLayout layout, BufferAllocator allocator) {
    this.runs = RunLayout.of(table, false);
    this.layout = layout;
    this.limits = BufferLimits.of(table);
    this.keyColumns = layout.valueType().getFieldIndices(table.schema().trimmedPrimaryKeys());
    this.reducer = new KeyReducer(layout, MergeSemantics.ofNewRows(table), false, allocator);
    this.sequences = (FixedColumn) PhysicalType.newColumn(DataTypes.BIGINT(), allocator);
    // New rows have no level.
    this.held =
        new Batch(layout.newBatch(allocator).columns().subList(0, layout.storedCount() + 2));
  }

  /** Takes the slot's next rows. */
  public void add(Batch batch, int from, int to, SlotFiles slot) throws IOException {
    Batch records = asRecords(batch, from, to, slot.firstSequence());
    RollingWriter changelog = slot.changelog();
    if (changelog != null) {
      changelog.accept(records, from, to);
    }
    if (held.rows() > 0) {
      reduceHeld(layout.compareKeys(held, 0, records, from) == 0);
    }
    int last = to - 1;
    if (last > from) {
      rows = RowSorter.range(rows, from, last);
      reducer.add(
          records, rows, last - from, layout.compareKeys(records, last - 1, records, last) == 0);
    }
    held.append(records, last, to);
    if (reducer.records().bytes() >= limits.chunkBytes() / 2) {
      flush(slot);
    }
  }

  /** Ends the slot's rows. */
  public void finish(SlotFiles slot) throws IOException {
    if (held.rows() > 0) {
      reduceHeld(false);
    }
    flush(slot);
  }

  public long retainedBytes() {
    return (long) Integer.BYTES * rows.length;
  }

  @Override
  public void close() {
    reducer.close();
    sequences.close();
    held.close();
  }

  /** A view of the batch, in which only the rows of this range have their sequence numbers. */
  private Batch asRecords(Batch batch, int from, int to, long firstSequence) {
    if (sequences.size() > from) {
      sequences.clear();
    }
    sequences.appendRepeated(0, from - sequences.size());
    FixedColumn arrivals = runs.arrivals(batch);
    for (int row = from; row < to; row++) {
      sequences.appendLong(firstSequence + arrivals.longAt(row));
    }
    List<Column> columns = new ArrayList<>();
    for (int key : keyColumns) {
      columns.add(batch.column(key));
    }
    columns.add(sequences);
    columns.add(runs.kinds(batch));
    columns.addAll(runs.valuesOf(batch).columns());
    columns.add(runs.sortBytes(batch));
    columns.add(runs.keyLengths(batch));
    return new Batch(columns);
  }

  private void reduceHeld(boolean keyGoesOn) {
    rows = RowSorter.range(rows, 0, 1);
    reducer.add(held, rows, 1, keyGoesOn);
    held.reset(limits.keptBytes());
  }

  private void flush(SlotFiles slot) throws IOException {
    Batch records = reducer.records();
    slot.data().accept(records, 0, records.rows());
    records.reset(limits.keptBytes());
  }
}
