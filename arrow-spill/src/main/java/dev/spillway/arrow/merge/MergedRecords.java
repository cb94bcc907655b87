package dev.spillway.arrow.merge;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/** One record for each key of some sorted runs, in key order and in a data file's columns. */
public final class MergedRecords implements BatchSource {
  // A block grows to either size, so that the cost of each call per column is spread.
  private static final int BLOCK_ROWS = 3000;
  private static final long BLOCK_BYTES = 512 << 10;
  private static final long KEPT_BYTES = 16 << 20;

  private final RecordLayout layout;
  private final List<BatchSource> runs;
  private final KeyReducer reducer;
  private final @Nullable KeyLookup lookup;
  private final RowSorter sorter = new RowSorter();
  private final Batch block;

  /** The records of a block's last key, which may go on in the next. */
  private final Batch carried;

  private int[] rows = new int[0];
  private @Nullable SortedMerge merge;
  private boolean ended;

  MergedRecords(
      RecordLayout layout,
      List<BatchSource> runs,
      KeyReducer reducer,
      @Nullable KeyLookup lookup,
      BufferAllocator allocator) {
    this.layout = layout;
    this.runs = runs;
    this.reducer = reducer;
    this.lookup = lookup;
    this.block = layout.newBatch(allocator);
    this.carried = layout.newBatch(allocator);
  }

  @Override
  public @Nullable Batch next() throws IOException {
    if (merge == null) {
      merge = new SortedMerge(layout, runs);
    }
    Batch records = reducer.records();
    records.reset(KEPT_BYTES);
    while (records.rows() == 0 && !ended) {
      fillBlock(merge);
      reduceBlock();
    }
    return records.rows() > 0 ? records : null;
  }

  /** The heap that sorting a block takes. */
  public long retainedBytes() {
    return sorter.retainedBytes() + (long) Integer.BYTES * rows.length;
  }

  @Override
  public void close() throws IOException {
    reducer.close();
    block.close();
    carried.close();
    Closing.all(runs);
  }

  private void fillBlock(SortedMerge parts) throws IOException {
    block.append(carried, 0, carried.rows());
    carried.reset(KEPT_BYTES);
    do {
      ended = parts.findBlock() == 0;
      parts.takeBlock(block::append);
    } while (!ended && block.rows() < BLOCK_ROWS && block.bytes() < BLOCK_BYTES);
  }

  private void reduceBlock() throws IOException {
    int all = block.rows();
    rows = RowSorter.range(rows, 0, all);
    sorter.sort(layout, block, rows, all);
    int whole = all;
    while (!ended
        && whole > 0
        && layout.compareKeys(block, rows[whole - 1], block, rows[all - 1]) == 0) {
      whole--;
    }
    carried.gather(block, rows, whole, all);
    int count = lookup == null ? whole : lookUp(lookup, whole);
    reducer.add(block, rows, count, false);
    block.reset(KEPT_BYTES);
  }

  /** Returns how many rows there are once the lookups have added and dropped theirs. */
  private int lookUp(KeyLookup older, int count) throws IOException {
    int firstFound = block.rows();
    int kept = 0;
    for (int start = 0; start < count; ) {
      int end = layout.endOfKey(block, rows, start, count);
      if (hasHigherLevel(start, end) || older.find(block, rows[start])) {
        for (int i = start; i < end; i++) {
          rows[kept++] = rows[i];
        }
      }
      start = end;
    }
    if (block.rows() > firstFound) {
      rows = Arrays.copyOf(rows, block.rows());
      for (int row = firstFound; row < block.rows(); row++) {
        rows[kept++] = row;
      }
      sorter.sort(layout, block, rows, kept);
    }
    return kept;
  }

  private boolean hasHigherLevel(int start, int end) {
    for (int i = start; i < end; i++) {
      if (layout.levels(block).intAt(rows[i]) > 0) {
        return true;
      }
    }
    return false;
  }
}
