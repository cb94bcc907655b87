package dev.spillway.arrow.buffer;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.RunFormat;
import dev.spillway.arrow.sort.RowSorter;
import dev.spillway.arrow.sort.SortedMerge;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/** Takes batches, and then gives all their rows in order. Ties keep their order of arrival. */
public final class ExternalSort implements BatchSource {
  private final RunFormat format;
  private final BufferLimits limits;
  private final RunBuffer runs;
  private final SortedOutput sorted;
  private final Batch block;
  private final Batch output;
  private List<BatchSource> sources = List.of();
  private @Nullable SortedMerge merge;
  private int[] rows = new int[0];

  public ExternalSort(
      RunFormat format, BufferLimits limits, BufferAllocator allocator, SpillFiles spills) {
    this.format = format;
    this.limits = limits;
    this.runs = new RunBuffer(format, limits, allocator, spills);
    this.sorted = new SortedOutput(format, limits, allocator);
    this.block = format.newBatch(allocator);
    this.output = format.newBatch(allocator);
  }

  public void add(Batch batch) throws IOException {
    if (batch.rows() > 0) {
      runs.seal(sink -> sort(batch, sink), batch.bytes());
    }
  }

  /** Moves what it holds to disk. Once the output has begun, nothing is left to move. */
  public void spill() throws IOException {
    runs.spill();
  }

  /** The heap that it holds. Arrow buffers are counted by their allocator. */
  public long retainedBytes() {
    return runs.retainedBytes() + sorted.retainedBytes() + (long) Integer.BYTES * rows.length;
  }

  @Override
  public @Nullable Batch next() throws IOException {
    if (merge == null) {
      sources = runs.drain();
      merge = new SortedMerge(format, sources);
    }
    output.reset(limits.keptBytes());
    int parts = merge.findBlock();
    merge.takeBlock(parts > 1 ? block::append : output::append);
    if (parts > 1) {
      sort(block, output::append);
      block.reset(limits.keptBytes());
    }
    return parts == 0 ? null : output;
  }

  @Override
  public void close() throws IOException {
    List<AutoCloseable> resources = new ArrayList<>(sources);
    resources.addAll(List.of(sorted, block, output));
    sources = List.of();
    Closing.all(resources);
  }

  private void sort(Batch batch, BatchConsumer sink) throws IOException {
    rows = RowSorter.range(rows, 0, batch.rows());
    sorted.emit(batch, rows, batch.rows(), sink);
  }
}
