package dev.spillway.arrow.compact;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.buffer.RunBuffer;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.SortedRun;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Opens the overlapping runs of a section within bounds. A merge reads at most {@code
 * sort-spill-threshold} data files at once, and fewer if their readers' memory is refused. The
 * smallest runs make room: they are merged into spill files, which are read in small chunks.
 */
final class SectionRuns implements Closeable {
  private final Rewrites rewrites;
  private final RecordMerge merge;
  private final IOFunction<DataFileMeta, BatchSource> opener;
  private final long otherBytes;
  private final int maxOpen;
  private @Nullable SpillFiles spills;
  private @Nullable RunBuffer spilled;

  /** {@code otherBytes} is the heap that the rewrite holds apart from these runs. */
  SectionRuns(
      Rewrites rewrites,
      RecordMerge merge,
      IOFunction<DataFileMeta, BatchSource> opener,
      long otherBytes) {
    this.rewrites = rewrites;
    this.merge = merge;
    this.opener = opener;
    this.otherBytes = otherBytes;
    this.maxOpen = Math.max(2, rewrites.table.coreOptions().sortSpillThreshold());
  }

  /** The caller closes the sources, and then this. */
  List<BatchSource> open(List<SortedRun> section) throws IOException {
    List<SortedRun> pending = new ArrayList<>(section);
    if (!fits(pending)) {
      pending.sort(Comparator.comparingLong(SortedRun::totalSize));
    }
    while (!fits(pending)) {
      int count = Math.max(1, Math.min(maxOpen, pending.size() - maxOpen));
      while (!fits(pending.subList(0, count))) {
        count--;
      }
      spill(pending.subList(0, count));
      pending.subList(0, count).clear();
    }
    List<BatchSource> sources = new ArrayList<>(spilled == null ? List.of() : spilled.drain());
    sources.addAll(sourcesOf(pending));
    return sources;
  }

  long retainedBytes() {
    return spilled == null ? 0 : spilled.retainedBytes();
  }

  @Override
  public void close() throws IOException {
    if (spills != null) {
      spills.close();
    }
  }

  private boolean fits(List<SortedRun> runs) {
    if (runs.size() > maxOpen) {
      return false;
    }
    // Only asks, since the files charge what they do hold.
    long readerBytes = runs.stream().mapToLong(run -> rewrites.readerBytes(run.files())).sum();
    boolean granted = rewrites.charge(otherBytes + readerBytes);
    rewrites.charge(otherBytes);
    return granted || runs.size() == 1;
  }

  private void spill(List<SortedRun> runs) throws IOException {
    if (spilled == null) {
      FileStoreTable table = rewrites.table;
      spills = SpillFiles.of(rewrites.context.spillDisk(), table.coreOptions());
      spilled =
          new RunBuffer(
              merge.layout(),
              BufferLimits.of(table),
              rewrites.allocator,
              spills,
              () -> rewrites.charge(otherBytes + retainedBytes()));
    }
    List<BatchSource> sources = sourcesOf(runs);
    Closeable readers = () -> Closing.all(sources);
    try (readers) {
      spilled.addOnDisk(sources);
    }
  }

  private List<BatchSource> sourcesOf(List<SortedRun> runs) {
    return runs.stream().map(run -> merge.run(run.files(), opener)).toList();
  }
}
