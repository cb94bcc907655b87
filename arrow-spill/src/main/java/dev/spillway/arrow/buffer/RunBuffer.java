package dev.spillway.arrow.buffer;

import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.HeapStream;
import dev.spillway.arrow.merge.RunLayout;
import dev.spillway.arrow.merge.RunMerge;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.File;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;

/**
 * The sealed runs of all slots, oldest first: those on disk, then those in memory. A spill merges
 * the runs in memory into one file, so files grow with the bytes written and not with the slots.
 */
public final class RunBuffer {
  private final RunLayout layout;
  private final BufferLimits limits;
  private final BufferAllocator allocator;
  private final SpillFiles files;
  private final List<Run> onDisk = new ArrayList<>();
  private final List<Run> inMemory = new ArrayList<>();
  private long memoryBytes;
  private int spilledRuns;

  /** Something that gives rows in order. */
  public interface Source {
    void emit(BatchConsumer sink) throws IOException;
  }

  public RunBuffer(
      RunLayout layout, BufferLimits limits, BufferAllocator allocator, SpillFiles files) {
    this.layout = layout;
    this.limits = limits;
    this.allocator = allocator;
    this.files = files;
  }

  public boolean isEmpty() {
    return onDisk.isEmpty() && inMemory.isEmpty();
  }

  public long memoryBytes() {
    return memoryBytes;
  }

  /** Adds a run in memory, of about this many bytes. */
  public void seal(Source source, long bytes) throws IOException {
    HeapStream stream = new HeapStream(bytes + bytes / 64);
    inMemory.add(new Run.InMemory(stream, write(source, stream)));
    memoryBytes += stream.retainedBytes();
  }

  /** Moves all runs in memory to disk. */
  public void spill() throws IOException {
    spillOldest(inMemory.size());
  }

  /**
   * Makes room for more runs. The first spills are partial, and each doubles what is on disk, so
   * that input a little larger than the buffer pays only for its excess.
   */
  public void spillSome() throws IOException {
    spillOldest(Math.min(inMemory.size(), Math.max(spilledRuns, (inMemory.size() + 7) / 8)));
  }

  /** Gives all rows to the sink in order, and empties the buffer. */
  public void drainTo(BatchConsumer sink) throws IOException {
    if (mergeable(allRuns(), 0) < onDisk.size() + inMemory.size()) {
      // The runs in memory are the small ones, and so the cheapest to merge away.
      spill();
    }
    List<Run> runs = allRuns();
    onDisk.clear();
    inMemory.clear();
    // Merge neighbours, round and round the list, until one merge can take all that is left.
    for (int next = 0; mergeable(runs, 0) < runs.size(); next++) {
      if (next >= runs.size() - 1) {
        next = 0;
      }
      List<Run> group =
          runs.subList(
              next, next + Math.min(mergeable(runs, next), runs.size() - mergeable(runs, 0) + 1));
      Run merged = mergeToDisk(group);
      group.clear();
      group.add(merged);
    }
    merge(runs, sink);
    memoryBytes = 0;
  }

  private List<Run> allRuns() {
    List<Run> runs = new ArrayList<>(onDisk);
    runs.addAll(inMemory);
    return runs;
  }

  private void spillOldest(int count) throws IOException {
    spilledRuns += count;
    for (List<Run> oldest = inMemory.subList(0, count); !oldest.isEmpty(); ) {
      List<Run> group = oldest.subList(0, mergeable(oldest, 0));
      onDisk.add(mergeToDisk(group));
      group.forEach(run -> memoryBytes -= ((Run.InMemory) run).bytes().retainedBytes());
      group.clear();
    }
  }

  /** How many runs from this one fit in a merge, by open files and by memory: two at least. */
  private int mergeable(List<Run> runs, int from) {
    int count = 0;
    int openFiles = 0;
    long chunkBytes = 0;
    for (Run run : runs.subList(from, runs.size())) {
      openFiles += run instanceof Run.OnDisk ? 1 : 0;
      chunkBytes += run.largestChunk();
      if (count >= 2
          && (openFiles > limits.mergeFiles() || chunkBytes > BufferLimits.MERGE_BYTES)) {
        break;
      }
      count++;
    }
    return count;
  }

  private Run mergeToDisk(List<Run> runs) throws IOException {
    if (runs.size() == 1 && runs.get(0) instanceof Run.InMemory run) {
      return new Run.OnDisk(files.write(run.bytes()::writeTo), run.largestChunk());
    }
    long[] largestChunk = new long[1];
    File file = files.write(out -> largestChunk[0] = write(sink -> merge(runs, sink), out));
    return new Run.OnDisk(file, largestChunk[0]);
  }

  private long write(Source source, WritableByteChannel out) throws IOException {
    try (RunWriter writer = new RunWriter(out, layout.newBatch(allocator), limits)) {
      source.emit(writer);
      return writer.finish();
    }
  }

  private void merge(List<Run> runs, BatchConsumer sink) throws IOException {
    try (RunMerge merge = RunMerge.of(layout, limits, allocator)) {
      for (Run run : runs) {
        merge.add(
            run instanceof Run.OnDisk spilled
                ? files.read(spilled.file())
                : ((Run.InMemory) run).bytes().reader());
      }
      merge.drainTo(sink);
    }
    for (Run run : runs) {
      if (run instanceof Run.OnDisk spilled) {
        files.delete(spilled.file());
      }
    }
  }
}
