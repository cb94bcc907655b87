package dev.spillway.arrow.merge;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.sort.RowSorter;
import dev.spillway.arrow.sort.SortedMerge;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/**
 * The merge of some sorted runs, a block at a time. A block has all records of each of its keys.
 */
public final class KeyGroups implements Closeable {
  // A block grows to either size, so that the cost of each call per column is spread.
  private static final int BLOCK_ROWS = 3000;
  private static final long BLOCK_BYTES = 512 << 10;

  /** Records that are looked up can be far larger than those of the runs. */
  private static final long FOUND_BYTES = 4 << 20;

  private static final int KEYS_PER_MEASURE = 16;
  private static final long KEPT_BYTES = 16 << 20;

  private final RecordLayout layout;
  private final List<BatchSource> runs;
  private final @Nullable KeyLookup lookup;
  private final RowSorter sorter = new RowSorter();
  private final Batch block;

  /** The records that are left for the next block: at least those of a key that may go on. */
  private final Batch carried;

  private int[] rows = new int[0];
  private int count;
  private @Nullable SortedMerge merge;
  private boolean carriesWholeKeys;
  private boolean ended;

  /** The runs have all of the layout's columns. It closes them. */
  public KeyGroups(
      RecordLayout layout,
      List<BatchSource> runs,
      @Nullable KeyLookup lookup,
      BufferAllocator allocator) {
    this.layout = layout;
    this.runs = runs;
    this.lookup = lookup;
    this.block = layout.newBatch(allocator);
    this.carried = layout.newBatch(allocator);
  }

  /** Moves to the next block, if there is one. */
  public boolean next() throws IOException {
    if (merge == null) {
      merge = new SortedMerge(layout, runs);
    }
    count = 0;
    while (count == 0 && (!ended || carriesWholeKeys)) {
      fill(merge);
      group();
    }
    return count > 0;
  }

  /** The caller may append to it, and change it. */
  public Batch block() {
    return block;
  }

  /** The block's row numbers in Paimon's order, {@link #count} of them. */
  public int[] rows() {
    return rows;
  }

  public int count() {
    return count;
  }

  /** Where in {@link #rows} the key at {@code start} ends. */
  public int endOfKey(int start) {
    return layout.endOfKey(block, rows, start, count);
  }

  /** The heap that sorting a block takes. */
  public long retainedBytes() {
    return sorter.retainedBytes() + (long) Integer.BYTES * rows.length;
  }

  @Override
  public void close() throws IOException {
    block.close();
    carried.close();
    Closing.all(runs);
  }

  private void fill(SortedMerge parts) throws IOException {
    block.reset(KEPT_BYTES);
    block.append(carried, 0, carried.rows());
    carried.reset(KEPT_BYTES);
    for (boolean more = !carriesWholeKeys;
        more;
        more = !ended && block.rows() < BLOCK_ROWS && block.bytes() < BLOCK_BYTES) {
      ended = parts.findBlock() == 0;
      parts.takeBlock(block::append);
    }
  }

  private void group() throws IOException {
    int all = block.rows();
    rows = RowSorter.range(rows, 0, all);
    sorter.sort(layout, block, rows, all);
    int whole = all;
    while (!ended
        && whole > 0
        && layout.compareKeys(block, rows[whole - 1], block, rows[all - 1]) == 0) {
      whole--;
    }
    count = whole;
    int taken = lookup == null ? whole : lookUp(lookup, whole);
    carriesWholeKeys = taken < whole;
    carried.gather(block, rows, taken, all);
    if (block.rows() > all) {
      rows = rows.length < block.rows() ? Arrays.copyOf(rows, block.rows()) : rows;
      for (int found = all; found < block.rows(); found++) {
        rows[count++] = found;
      }
      sorter.sort(layout, block, rows, count);
    }
  }

  /** Counts the rows that stay, and returns how many were dealt with before the block was full. */
  private int lookUp(KeyLookup others, int whole) throws IOException {
    long limit = block.bytes() + FOUND_BYTES;
    int start = 0;
    count = 0;
    for (int keys = 1;
        start < whole && (keys % KEYS_PER_MEASURE != 0 || block.bytes() < limit);
        keys++) {
      int end = layout.endOfKey(block, rows, start, whole);
      if (others.find(block, rows, start, end)) {
        for (int i = start; i < end; i++) {
          rows[count++] = rows[i];
        }
      }
      start = end;
    }
    others.flush();
    return start;
  }
}
