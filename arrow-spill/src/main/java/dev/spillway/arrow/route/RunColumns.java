package dev.spillway.arrow.route;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.ClusterOrder;
import dev.spillway.arrow.record.RecordOrder;
import dev.spillway.arrow.record.RunLayout;
import java.util.Arrays;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Fills in the columns that {@link RunLayout} adds to the table's. */
public final class RunColumns {
  private final RunLayout layout;
  private final RoutedRows rows;
  private final @Nullable RecordOrder order;
  private final ClusterOrder.@Nullable Keys clustered;
  private long[] arrivalsBySlot = new long[0];

  public RunColumns(
      FileStoreTable table, RunLayout layout, RoutedRows rows, @Nullable ClusterOrder clustering) {
    RecordOrder byKey = layout.keyed() ? RecordOrder.ofNewRows(table) : null;
    this.layout = layout;
    this.rows = rows;
    this.clustered = clustering == null ? null : clustering.keysOf(table.rowType());
    this.order =
        byKey == null || rows.orderColumn() < 0
            ? byKey
            : byKey.thenBy(rows.orderColumn(), DataTypes.BIGINT());
  }

  /** The batch shares the table's columns with the rows. */
  public void stamp(Batch batch) {
    int size = rows.size();
    int[] slots = rows.slotOfRow();
    layout.slots(batch).append(slots, 0, size);
    if (clustered != null) {
      clustered.write(rows.columns(), layout.sortBytes(batch));
    }
    if (order == null) {
      return;
    }
    FixedColumn kinds = rows.kinds();
    if (kinds == null) {
      layout.kinds(batch).appendRepeated(RowKind.INSERT.toByteValue(), size);
    } else {
      layout.kinds(batch).append(kinds, 0, size);
    }
    if (arrivalsBySlot.length < rows.slots().count()) {
      arrivalsBySlot = Arrays.copyOf(arrivalsBySlot, rows.slots().count() * 2);
    }
    FixedColumn arrivals = layout.arrivals(batch);
    for (int row = 0; row < size; row++) {
      arrivals.appendLong(slots[row] == RoutedRows.IGNORED ? -1 : arrivalsBySlot[slots[row]]++);
    }
    order.write(rows.columns(), layout.sortBytes(batch), layout.keyLengths(batch));
  }
}
