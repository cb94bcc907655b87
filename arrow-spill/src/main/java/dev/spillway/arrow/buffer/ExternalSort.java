package dev.spillway.arrow.buffer;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.RunFormat;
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
  private final RunMerge blocks;
  private final Batch output;
  private List<BatchSource> sources = List.of();
  private @Nullable SortedMerge merge;

  public ExternalSort(
      RunFormat format, BufferLimits limits, BufferAllocator allocator, SpillFiles spills) {
    this.format = format;
    this.limits = limits;
    this.runs = new RunBuffer(format, limits, allocator, spills);
    this.blocks = new RunMerge(format, limits, allocator);
    this.output = format.newBatch(allocator);
  }

  public void add(Batch batch) throws IOException {
    if (batch.rows() > 0) {
      runs.seal(sink -> blocks.sort(batch, sink), batch.bytes());
    }
  }

  /** Moves what it holds to disk. Once the output has begun, nothing is left to move. */
  public void spill() throws IOException {
    runs.spill();
  }

  /** The heap that it holds. Arrow buffers are counted by their allocator. */
  public long retainedBytes() {
    return runs.retainedBytes() + blocks.retainedBytes();
  }

  @Override
  public @Nullable Batch next() throws IOException {
    if (merge == null) {
      sources = runs.drain();
      merge = new SortedMerge(format, sources);
    }
    output.reset(limits.keptBytes());
    return blocks.mergeBlock(merge, output::append) ? output : null;
  }

  @Override
  public void close() throws IOException {
    List<AutoCloseable> resources = new ArrayList<>(sources);
    resources.addAll(List.of(blocks, output));
    sources = List.of();
    Closing.all(resources);
  }
}
