package dev.spillway.arrow.route;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.merge.OrderedBytes;
import dev.spillway.arrow.merge.RunLayout;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;

/** Fills in the columns that {@link RunLayout} adds to the table's. */
public final class RunColumns {
  private final RunLayout layout;
  private final OrderedBytes key;
  private final OrderedBytes sequenceFields;
  private final GrowableBytes encoded = new GrowableBytes();
  private long[] arrivalsBySlot = new long[0];

  public RunColumns(FileStoreTable table, RunLayout layout) {
    CoreOptions options = table.coreOptions();
    this.layout = layout;
    this.key =
        new OrderedBytes(
            layout.values(),
            layout.keyed() ? table.schema().trimmedPrimaryKeys() : List.of(),
            false);
    this.sequenceFields =
        new OrderedBytes(
            layout.values(),
            layout.keyed() ? options.sequenceField() : List.of(),
            !options.sequenceFieldSortOrderIsAscending());
  }

  public void stamp(Batch batch, int[] slots, int slotCount, RowChecks admission) {
    int rows = batch.rows();
    long slotsAt = layout.slots(batch).appendRows(rows);
    for (int row = 0; row < rows; row++) {
      MemoryUtil.putInt(slotsAt + 4L * row, slots[row]);
    }
    if (!layout.keyed()) {
      return;
    }
    if (arrivalsBySlot.length < slotCount) {
      arrivalsBySlot = Arrays.copyOf(arrivalsBySlot, slotCount * 2);
    }
    long kindsAt = layout.kinds(batch).appendRows(rows);
    long arrivalsAt = layout.arrivals(batch).appendRows(rows);
    long keyLengthsAt = layout.keyLengths(batch).appendRows(rows);
    BytesColumn sortBytes = layout.sortBytes(batch);
    for (int row = 0; row < rows; row++) {
      MemoryUtil.putInt(kindsAt + 4L * row, admission.kind(row));
      MemoryUtil.putLong(
          arrivalsAt + 8L * row, admission.takes(row) ? arrivalsBySlot[slots[row]]++ : -1);
      encoded.clear();
      key.write(batch, row, encoded);
      MemoryUtil.putInt(keyLengthsAt + 4L * row, encoded.size());
      sequenceFields.write(batch, row, encoded);
      sortBytes.appendBytes(encoded.array(), 0, encoded.size());
    }
  }
}
