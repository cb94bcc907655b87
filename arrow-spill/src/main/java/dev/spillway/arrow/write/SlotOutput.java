package dev.spillway.arrow.write;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.compact.BucketCompactor;
import dev.spillway.arrow.compact.CompactionContext;
import dev.spillway.arrow.file.DataFiles;
import dev.spillway.arrow.file.FileShape;
import dev.spillway.arrow.file.RollingWriter;
import dev.spillway.arrow.file.SlotFiles;
import dev.spillway.arrow.file.SlotReducer;
import dev.spillway.arrow.record.RunLayout;
import dev.spillway.arrow.route.Slot;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.FileStorePathFactory;
import org.jspecify.annotations.Nullable;

/** Takes routed rows to their slots' data files, and gathers the commit messages. */
final class SlotOutput implements Closeable {
  private final RunLayout layout;
  private final IntFunction<Slot> slotOfId;
  private final FileStorePathFactory paths;
  private final boolean fullCompaction;
  private final BucketCompactor compactor;
  private final DataFiles data;
  private final @Nullable DataFiles changelog;
  private final List<DataFiles> allFiles;
  private final @Nullable SlotReducer reducer;
  private final Map<Integer, OpenSlot> slots = new LinkedHashMap<>();
  private final List<CommitMessage> messages = new ArrayList<>();
  private int currentSlot = -1;

  /** What becomes of a slot when the rows move on to the next. */
  enum Leaving {
    KEEP_FILE_OPEN,
    FINISH_FILE,
    HAND_OVER
  }

  private record OpenSlot(BucketCompactor.Bucket bucket, SlotFiles files) {}

  SlotOutput(
      FileStoreTable table,
      WriteContext context,
      IntFunction<Slot> slotOfId,
      BufferAllocator allocator) {
    FileShape shape = FileShape.ofNewData(table);
    // An overwrite commits no changelog.
    boolean keepsInput =
        shape.keyed()
            && table.coreOptions().changelogProducer() == CoreOptions.ChangelogProducer.INPUT
            && !context.overwrite();
    this.layout = RunLayout.of(table, false);
    this.slotOfId = slotOfId;
    this.paths = table.store().pathFactory();
    this.fullCompaction = context.fullCompaction();
    this.compactor =
        new BucketCompactor(
            table,
            context.commitUser(),
            context.overwrite(),
            new CompactionContext(
                context.columnarCompaction(),
                context.memory(),
                context.spillDisk(),
                context.compactionDisk(),
                context.checkCancelled()));
    this.reducer = shape.keyed() ? new SlotReducer(table, shape.layout(), allocator) : null;
    this.data = new DataFiles(shape);
    this.changelog = keepsInput ? new DataFiles(FileShape.ofChangelog(table)) : null;
    this.allFiles = changelog == null ? List.of(data) : List.of(data, changelog);
  }

  /** Those of the slots handed over so far. */
  List<CommitMessage> messages() {
    return messages;
  }

  /** Takes rows that are ordered by slot. */
  void write(Batch batch, int from, int to, Leaving leaving) throws IOException {
    FixedColumn slotColumn = layout.slots(batch);
    for (int start = from; start < to; ) {
      int id = slotColumn.intAt(start);
      int end = slotColumn.intAt(to - 1) == id ? to : start + 1;
      while (end < to && slotColumn.intAt(end) == id) {
        end++;
      }
      if (id != currentSlot) {
        leave(leaving);
        currentSlot = id;
      }
      OpenSlot slot = slots.computeIfAbsent(id, this::open);
      if (reducer == null) {
        slot.files().data().accept(batch, start, end);
      } else {
        reducer.add(batch, start, end, slot.files());
      }
      start = end;
    }
  }

  /** Leaves the slot of the last rows. */
  void leave(Leaving leaving) throws IOException {
    OpenSlot slot = slots.get(currentSlot);
    if (slot != null && reducer != null) {
      reducer.finish(slot.files());
    }
    if (slot != null && leaving == Leaving.FINISH_FILE) {
      slot.files().finishFiles();
    } else if (slot != null && leaving == Leaving.HAND_OVER) {
      slots.remove(currentSlot);
      handOver(slot);
    }
    currentSlot = -1;
  }

  void finishFiles() throws IOException {
    for (OpenSlot slot : slots.values()) {
      slot.files().finishFiles();
    }
  }

  void handOverAll() throws IOException {
    leave(Leaving.HAND_OVER);
    for (OpenSlot slot : slots.values()) {
      handOver(slot);
    }
    slots.clear();
  }

  /** The heap that is held. Arrow buffers are counted by their allocator. */
  long retainedBytes() {
    return data.retainedBytes()
        + (changelog == null ? 0 : changelog.retainedBytes())
        + (reducer == null ? 0 : reducer.retainedBytes());
  }

  /** Frees what memory it can, by ending the open files' row groups early. */
  void release() throws IOException {
    for (DataFiles files : allFiles) {
      files.release();
    }
  }

  /** Writes out the row groups that have reached this size, to free their memory. */
  void flushRowGroups(long atLeastBytes) throws IOException {
    for (DataFiles files : allFiles) {
      files.flushRowGroups(atLeastBytes);
    }
  }

  WriteStats stats(SpillFiles spills, long peakMemory) {
    return new WriteStats(
        data.rows(),
        data.fileCount(),
        data.bytes(),
        spills.filesWritten(),
        spills.bytesWritten(),
        peakMemory,
        data.encodeNanos());
  }

  /** Deletes the new data and changelog files, finished or not. */
  void deleteAll() {
    allFiles.forEach(DataFiles::deleteAll);
  }

  @Override
  public void close() throws IOException {
    slots.clear();
    List<AutoCloseable> resources = new ArrayList<>(allFiles);
    resources.add(compactor);
    if (reducer != null) {
      resources.add(reducer);
    }
    Closing.all(resources);
  }

  private void handOver(OpenSlot slot) throws IOException {
    messages.add(slot.bucket().compact(slot.files().finish(), fullCompaction));
    slot.bucket().close();
  }

  private OpenSlot open(int id) {
    Slot slot = slotOfId.apply(id);
    BucketCompactor.Bucket bucket = compactor.restore(slot);
    DataFilePathFactory names = paths.createDataFilePathFactory(slot.partition(), slot.bucket());
    long firstSequence = bucket.nextSequence();
    return new OpenSlot(
        bucket,
        new SlotFiles(
            firstSequence,
            reducer == null
                ? RollingWriter.ofRows(data, names, firstSequence)
                : RollingWriter.ofRecords(data, names),
            changelog == null ? null : RollingWriter.ofRecords(changelog, names)));
  }
}
