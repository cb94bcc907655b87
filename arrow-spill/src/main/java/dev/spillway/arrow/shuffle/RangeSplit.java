package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.record.ClusterOrder;
import dev.spillway.arrow.route.RoutedRows;
import dev.spillway.arrow.route.Slot;
import dev.spillway.arrow.route.Slots;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataTypes;

/** Makes each routed row of a sorted write wait for the task that has its range. */
final class RangeSplit implements AutoCloseable {
  private final ClusterOrder.Keys keys;
  private final BytesColumn bounds;
  private final BytesColumn sortBytes;

  RangeSplit(ClusterOrder.Keys keys, List<byte[]> starts, BufferAllocator allocator) {
    this.keys = keys;
    this.bounds = (BytesColumn) PhysicalType.newColumn(DataTypes.BYTES(), allocator);
    this.sortBytes = (BytesColumn) PhysicalType.newColumn(DataTypes.BYTES(), allocator);
    starts.forEach(start -> bounds.appendBytes(start, 0, start.length));
  }

  void apply(RoutedRows rows) {
    sortBytes.clear();
    keys.write(rows.columns(), sortBytes);
    Slots slots = rows.slots();
    int[] slotOfRow = rows.slotOfRow();
    for (int row = 0; row < rows.size(); row++) {
      if (slotOfRow[row] != RoutedRows.IGNORED) {
        slotOfRow[row] =
            slots.idOf(slots.partitionOf(slotOfRow[row]), Slot.waitingFor(rangeOf(row)));
      }
    }
  }

  @Override
  public void close() {
    bounds.close();
    sortBytes.close();
  }

  private int rangeOf(int row) {
    int low = 0;
    for (int high = bounds.size(); low < high; ) {
      int middle = (low + high) >>> 1;
      if (sortBytes.compare(row, bounds, middle, Integer.MAX_VALUE) < 0) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
}
