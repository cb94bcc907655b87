package dev.spillway.arrow.record;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.FixedColumn;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/** The columns of a sorted run, and which of them give its order: the slot, then the sort bytes. */
public interface RunFormat {
  Batch newBatch(BufferAllocator allocator);

  /** Whether rows have sort bytes. */
  boolean sorted();

  /** Null if all rows belong to one slot. */
  @Nullable FixedColumn slots(Batch batch);

  /** What a {@link RecordOrder} or a {@link ClusterOrder} wrote. */
  BytesColumn sortBytes(Batch batch);

  default int slot(Batch batch, int row) {
    FixedColumn slots = slots(batch);
    return slots == null ? 0 : slots.intAt(row);
  }

  default int compare(Batch left, int leftRow, Batch right, int rightRow) {
    int bySlot = Integer.compare(slot(left, leftRow), slot(right, rightRow));
    return bySlot != 0 || !sorted()
        ? bySlot
        : sortBytes(left).compare(leftRow, sortBytes(right), rightRow, Integer.MAX_VALUE);
  }
}
