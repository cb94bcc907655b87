package dev.spillway.arrow.merge;

import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.FixedColumn;
import java.io.IOException;
import org.apache.arrow.memory.BufferAllocator;

/**
 * The merge of an append table. A slot's rows are those of each run in turn, so nothing is sorted,
 * and only ranges too short for a sink to take efficiently are copied.
 */
final class SlotMerge extends RunMerge {
  SlotMerge(RunLayout layout, BufferLimits limits, BufferAllocator allocator) {
    super(layout, limits, allocator);
  }

  @Override
  public void drainTo(BatchConsumer sink) throws IOException {
    while (refill()) {
      RunCursor next = live.get(0);
      for (RunCursor cursor : live) {
        if (slotOf(cursor) < slotOf(next)) {
          next = cursor;
        }
      }
      takeSlot(next, sink);
    }
    flushBlock(sink);
  }

  private int slotOf(RunCursor cursor) {
    return layout.slots(cursor.chunk).intAt(cursor.position);
  }

  private void takeSlot(RunCursor cursor, BatchConsumer sink) throws IOException {
    FixedColumn slots = layout.slots(cursor.chunk);
    int slot = slotOf(cursor);
    int from = cursor.position;
    int to = cursor.endOf(row -> slots.intAt(row) == slot);
    cursor.position = to;
    if (to - from >= cursor.chunk.rows() / 8) {
      flushBlock(sink);
      sink.accept(cursor.chunk, from, to);
      return;
    }
    block.append(cursor.chunk, from, to);
    if (block.bytes() >= limits.chunkBytes()) {
      flushBlock(sink);
    }
  }

  private void flushBlock(BatchConsumer sink) throws IOException {
    if (block.rows() > 0) {
      sink.accept(block, 0, block.rows());
      block.reset(limits.keptBytes());
    }
  }
}
