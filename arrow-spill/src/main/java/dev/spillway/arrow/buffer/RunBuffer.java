package dev.spillway.arrow.buffer;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.bytes.BytePlanes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.BatchIpc;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.HeapStream;
import dev.spillway.arrow.record.RunFormat;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.jspecify.annotations.Nullable;

/**
 * The sealed runs of all slots, oldest first: those on disk, then those in memory. A spill merges
 * the runs in memory into one file, so files grow with the bytes written and not with the slots.
 */
public final class RunBuffer {
  // A spill file's reader holds one block.
  private static final long OPEN_FILE_BYTES = 64 << 10;

  private final RunFormat layout;
  private final BufferLimits limits;
  private final BufferAllocator allocator;
  private final SpillFiles files;
  private final Runnable onProgress;
  private final List<Run> onDisk = new ArrayList<>();
  private final List<Run> inMemory = new ArrayList<>();
  private long memoryBytes;
  private int spilledRuns;
  private int openFiles;
  private @Nullable RunMerge merging;

  /** Something that gives rows in order. */
  public interface Source {
    void emit(BatchConsumer sink) throws IOException;
  }

  public RunBuffer(
      RunFormat layout, BufferLimits limits, BufferAllocator allocator, SpillFiles files) {
    this(layout, limits, allocator, files, () -> {});
  }

  /**
   * {@code onProgress} runs for each chunk that a merge writes to disk, and may throw to stop it.
   */
  public RunBuffer(
      RunFormat layout,
      BufferLimits limits,
      BufferAllocator allocator,
      SpillFiles files,
      Runnable onProgress) {
    this.onProgress = onProgress;
    this.layout = layout;
    this.limits = limits;
    this.allocator = allocator;
    this.files = files;
  }

  public boolean isEmpty() {
    return onDisk.isEmpty() && inMemory.isEmpty();
  }

  /** The bytes of the runs in memory, which a spill would free. */
  public long memoryBytes() {
    return memoryBytes;
  }

  /** All the heap that is held: the runs in memory, and what a merge under way needs. */
  public long retainedBytes() {
    return memoryBytes
        + OPEN_FILE_BYTES * openFiles
        + (merging == null ? 0 : merging.retainedBytes());
  }

  /** Adds a run in memory, of about this many bytes. */
  public void seal(Source source, long bytes) throws IOException {
    HeapStream stream = new HeapStream(bytes / 2);
    inMemory.add(new Run.InMemory(stream, write(source, stream)));
    memoryBytes += stream.retainedBytes();
  }

  /** Merges sorted rows from elsewhere into one more run on disk. The caller closes the sources. */
  public void addOnDisk(List<BatchSource> sources) throws IOException {
    spill();
    onDisk.add(writeToDisk(sink -> mergeSources(sources, sink)));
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
    merge(takeMergeable(), sink);
    memoryBytes = 0;
  }

  /**
   * Empties the buffer into few enough runs for one merge, oldest first. The caller closes them.
   */
  public List<BatchSource> drain() throws IOException {
    List<BatchSource> sources = open(takeMergeable());
    memoryBytes = 0;
    return sources;
  }

  private List<Run> takeMergeable() throws IOException {
    // The runs in memory are the small ones, and so the cheapest to merge away.
    while (!inMemory.isEmpty() && excessRuns() > 0) {
      spillOldest(Math.min(inMemory.size(), excessRuns() + 1));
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
    return runs;
  }

  private int excessRuns() {
    List<Run> runs = allRuns();
    return runs.size() - mergeable(runs, 0);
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
    int fileCount = 0;
    long chunkBytes = 0;
    for (Run run : runs.subList(from, runs.size())) {
      fileCount += run instanceof Run.OnDisk ? 1 : 0;
      chunkBytes += run.largestChunk();
      if (count >= 2
          && (fileCount > limits.mergeFiles() || chunkBytes > BufferLimits.MERGE_BYTES)) {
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
    return writeToDisk(sink -> merge(runs, sink));
  }

  private Run writeToDisk(Source source) throws IOException {
    long[] largestChunk = new long[1];
    Source watched =
        sink ->
            source.emit(
                (batch, from, to) -> {
                  onProgress.run();
                  sink.accept(batch, from, to);
                });
    File file = files.write(out -> largestChunk[0] = write(watched, out));
    return new Run.OnDisk(file, largestChunk[0]);
  }

  private long write(Source source, WritableByteChannel out) throws IOException {
    try (RunWriter writer = new RunWriter(out, layout.newBatch(allocator), limits)) {
      source.emit(writer);
      return writer.finish();
    }
  }

  private void merge(List<Run> runs, BatchConsumer sink) throws IOException {
    List<BatchSource> sources = open(runs);
    Closeable readers = () -> Closing.all(sources);
    try (readers) {
      mergeSources(sources, sink);
    }
  }

  private void mergeSources(List<BatchSource> sources, BatchConsumer sink) throws IOException {
    try (RunMerge merge = new RunMerge(layout, limits, allocator)) {
      merging = merge;
      merge.merge(sources, sink);
    } finally {
      merging = null;
    }
  }

  private List<BatchSource> open(List<Run> runs) {
    return runs.stream().<BatchSource>map(Reader::new).toList();
  }

  /** A run's chunks. Closing it deletes the run's file. */
  private final class Reader implements BatchSource {
    private final Run run;
    private final Batch chunk = layout.newBatch(allocator);
    private @Nullable ReadChannel in;

    Reader(Run run) {
      this.run = run;
      openFiles += run instanceof Run.OnDisk ? 1 : 0;
    }

    @Override
    public @Nullable Batch next() throws IOException {
      if (in == null) {
        in =
            new ReadChannel(
                BytePlanes.unpacking(
                    run instanceof Run.OnDisk spilled
                        ? files.read(spilled.file())
                        : ((Run.InMemory) run).bytes().reader()));
      }
      chunk.reset(4 * limits.chunkBytes());
      return BatchIpc.read(in, chunk) ? chunk : null;
    }

    @Override
    public void close() throws IOException {
      chunk.close();
      if (in != null) {
        in.close();
      }
      if (run instanceof Run.OnDisk spilled) {
        openFiles--;
        files.delete(spilled.file());
      }
    }
  }
}
