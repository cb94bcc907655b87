package dev.spillway.arrow.write;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.KeyProjection;
import dev.spillway.arrow.compact.BucketCompactor;
import dev.spillway.arrow.file.DataFiles;
import dev.spillway.arrow.file.FileShape;
import dev.spillway.arrow.file.SlotFiles;
import dev.spillway.arrow.merge.KeyReducer;
import dev.spillway.arrow.merge.RunLayout;
import dev.spillway.arrow.route.Router;
import dev.spillway.arrow.route.Slot;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.FileStorePathFactory;
import org.jspecify.annotations.Nullable;

/** Takes routed rows to their slots' data files, and gathers the commit messages. */
final class SlotOutput implements Closeable {
  private final RunLayout layout;
  private final Router router;
  private final FileStorePathFactory paths;
  private final SlotFiles.Shared shared;
  private final BucketCompactor handOver;
  private final @Nullable KeyReducer merger;
  private final Map<Integer, SlotFiles> slots = new LinkedHashMap<>();
  private final List<CommitMessage> messages = new ArrayList<>();
  private int currentSlot = -1;

  /** What becomes of a slot when the rows move on to the next. */
  enum Leaving {
    KEEP_FILE_OPEN,
    FINISH_FILE,
    HAND_OVER
  }

  SlotOutput(FileStoreTable table, WriteContext context, Router router, BufferAllocator allocator) {
    CoreOptions options = table.coreOptions();
    FileShape shape = new FileShape(table);
    RowType keyType = shape.keyType();
    this.layout = RunLayout.of(table);
    this.router = router;
    this.paths = table.store().pathFactory();
    this.handOver = new BucketCompactor(table, context);
    this.merger =
        shape.keyed()
            ? new KeyReducer(table, shape, layout, BufferLimits.of(table), allocator)
            : null;
    this.shared =
        new SlotFiles.Shared(
            shape,
            new DataFiles(table.fileIO(), shape),
            shape.keyed() ? new KeyProjection(keyType, keyType.getFieldNames()) : null,
            options.targetFileSize(shape.keyed()),
            options.targetFileRowNum());
  }

  DataFiles files() {
    return shared.files();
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
      SlotFiles slot = slots.computeIfAbsent(id, this::open);
      if (merger == null) {
        slot.write(batch, start, end);
      } else {
        merger.add(batch, start, end, slot);
      }
      start = end;
    }
  }

  /** Leaves the slot of the last rows. */
  void leave(Leaving leaving) throws IOException {
    SlotFiles slot = slots.get(currentSlot);
    if (slot != null && merger != null) {
      merger.finish(slot);
    }
    if (slot != null && leaving == Leaving.FINISH_FILE) {
      slot.finishFile();
    } else if (slot != null && leaving == Leaving.HAND_OVER) {
      slots.remove(currentSlot);
      slot.handOver(messages);
    }
    currentSlot = -1;
  }

  void finishFiles() throws IOException {
    for (SlotFiles slot : slots.values()) {
      slot.finishFile();
    }
  }

  void handOverAll() throws IOException {
    leave(Leaving.HAND_OVER);
    for (SlotFiles slot : slots.values()) {
      slot.handOver(messages);
    }
    slots.clear();
  }

  @Override
  public void close() throws IOException {
    slots.clear();
    Closing.all(merger == null ? List.of(files(), handOver) : List.of(merger, files(), handOver));
  }

  private SlotFiles open(int id) {
    Slot slot = router.slot(id);
    return new SlotFiles(
        shared,
        handOver.restore(slot),
        paths.createDataFilePathFactory(slot.partition(), slot.bucket()));
  }
}
