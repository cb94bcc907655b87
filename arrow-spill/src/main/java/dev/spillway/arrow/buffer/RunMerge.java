package dev.spillway.arrow.buffer;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.RunFormat;
import dev.spillway.arrow.sort.RowSorter;
import dev.spillway.arrow.sort.SlotMerge;
import dev.spillway.arrow.sort.SortedMerge;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;

/** Merges runs into chunks for a sink, keeping every row. Ties keep the order of the runs. */
final class RunMerge implements AutoCloseable {
  private final RunFormat format;
  private final BufferLimits limits;
  private final SortedOutput sorted;

  /** Where ranges of several runs are put together. */
  private final Batch block;

  private int[] rows = new int[0];

  RunMerge(RunFormat format, BufferLimits limits, BufferAllocator allocator) {
    this.format = format;
    this.limits = limits;
    this.sorted = new SortedOutput(format, limits, allocator);
    this.block = format.newBatch(allocator);
  }

  void merge(List<BatchSource> runs, BatchConsumer sink) throws IOException {
    if (!format.sorted()) {
      SlotMerge.merge(format, runs, (chunk, from, to) -> pass(chunk, from, to, sink));
      flushBlock(sink);
      return;
    }
    SortedMerge merge = new SortedMerge(format, runs);
    for (boolean more = true; more; ) {
      more = mergeBlock(merge, sink);
    }
  }

  /** Gives the sink the next rows in order. Returns false at the end. */
  boolean mergeBlock(SortedMerge merge, BatchConsumer sink) throws IOException {
    int parts = merge.findBlock();
    if (parts == 1) {
      merge.takeBlock(sink);
    } else if (parts > 1) {
      merge.takeBlock(block::append);
      sort(block, sink);
      block.reset(limits.keptBytes());
    }
    return parts > 0;
  }

  void sort(Batch batch, BatchConsumer sink) throws IOException {
    rows = RowSorter.range(rows, 0, batch.rows());
    sorted.emit(batch, rows, batch.rows(), sink);
  }

  long retainedBytes() {
    return sorted.retainedBytes() + (long) Integer.BYTES * rows.length;
  }

  @Override
  public void close() {
    sorted.close();
    block.close();
  }

  /** Copies only the ranges that are too short for a sink to take efficiently. */
  private void pass(Batch chunk, int from, int to, BatchConsumer sink) throws IOException {
    if (to - from >= chunk.rows() / 8) {
      flushBlock(sink);
      sink.accept(chunk, from, to);
      return;
    }
    block.append(chunk, from, to);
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
