package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.buffer.ExternalSort;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.OrderedBytes;
import dev.spillway.arrow.record.RunFormat;
import dev.spillway.arrow.spill.SpillFiles;
import dev.spillway.changelog.cache.ReadMemory;
import dev.spillway.changelog.cache.TaskRead;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Rows that are put aside, on local disk if need be, and then read once in the order of some bytes.
 */
final class SortedRows implements RunFormat, Closeable {
  private static final long RUN_BYTES = 1 << 20;
  private static final long MOST_HELD = 64 << 20;

  private final List<DataType> types;
  private final OrderedBytes order;
  private final BufferLimits limits;
  private final ReadMemory.Share memory;
  private final SpillFiles files;
  private final ExternalSort sort;
  private final GrowableBytes encoded = new GrowableBytes();

  /** The rows of the next run. */
  private final Batch pending;

  private final Batch values;

  /** The rows that are being read. */
  private Batch block;

  private boolean ended;
  private int position;

  SortedRows(List<DataType> types, OrderedBytes order, TaskRead task) {
    this.types = types;
    this.order = order;
    this.limits = BufferLimits.of(task.table.paimon());
    this.memory = task.memory.newShare();
    this.files = SpillFiles.of(task.scope.disk(), task.table.store().options());
    this.sort = new ExternalSort(this, limits, task.allocator, files);
    this.pending = newBatch(task.allocator);
    this.block = pending;
    this.values = new Batch(pending.columns().subList(0, types.size()));
  }

  void add(Batch batch, int[] chosen, int count) throws IOException {
    values.gather(batch, chosen, 0, count);
    for (int i = 0; i < count; i++) {
      encoded.clear();
      order.write(batch, chosen[i], encoded);
      sortBytes(pending).appendBytes(encoded.array(), 0, encoded.size());
    }
    if (pending.bytes() >= RUN_BYTES) {
      seal();
    }
  }

  /** Ends the adding. Tells whether any row is unread, and loads more if none is in the block. */
  boolean load() throws IOException {
    if (pending.rows() > 0) {
      // The last rows take no more room as a run, so they stay in memory.
      sort.add(pending);
      pending.close();
    }
    if (!ended && !hasRow()) {
      Batch next = sort.next();
      ended = next == null;
      block = next == null ? pending : next;
      position = 0;
    }
    return hasRow();
  }

  /** Whether the block has an unread row. */
  boolean hasRow() {
    return position < block.rows();
  }

  Batch block() {
    return block;
  }

  /** Orders the first unread rows of both. */
  int compareTo(SortedRows other) {
    return compare(block, position, other.block, other.position);
  }

  /** The first unread row of the block, which is then read. */
  int take() {
    return position++;
  }

  @Override
  public Batch newBatch(BufferAllocator allocator) {
    return Batch.of(
        Stream.concat(types.stream(), Stream.of(DataTypes.BYTES())).toList(), allocator);
  }

  @Override
  public boolean sorted() {
    return true;
  }

  @Override
  public @Nullable FixedColumn slots(Batch batch) {
    return null;
  }

  @Override
  public BytesColumn sortBytes(Batch batch) {
    return (BytesColumn) batch.column(types.size());
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(sort, files, pending, memory));
  }

  private void seal() throws IOException {
    sort.add(pending);
    pending.reset(limits.keptBytes());
    if (sort.retainedBytes() > MOST_HELD || !memory.tryResize(sort.retainedBytes())) {
      sort.spill();
      memory.close();
    }
  }
}
