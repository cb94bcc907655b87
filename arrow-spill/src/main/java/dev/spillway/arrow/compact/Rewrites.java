package dev.spillway.arrow.compact;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.file.DataFiles;
import dev.spillway.arrow.file.FileShape;
import dev.spillway.arrow.file.RollingWriter;
import dev.spillway.arrow.parquet.write.StoredRowGroups;
import dev.spillway.arrow.scan.ReadContext;
import dev.spillway.arrow.task.Reservation;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.table.FileStoreTable;

/**
 * What the rewrites of one task share: its memory, and the files that they have written. They run
 * one at a time, on the task's thread. Closing deletes the files that were not kept.
 */
final class Rewrites implements Closeable {
  // Below this, a row group cut short by memory pressure costs readers more than it frees.
  private static final long MIN_ROW_GROUP_BYTES = 4 << 20;

  private static final long READER_BYTES_PER_COLUMN = 256 << 10;

  final FileStoreTable table;
  final CompactionContext context;
  final BufferAllocator allocator = new RootAllocator();

  /** Open data files charge their own buffers, and so have an allocator of their own. */
  final ReadContext reads;

  private final Reservation reservation;
  private final Map<Integer, FileShape> shapes = new HashMap<>();
  private final Map<Integer, FileShape> changelogShapes = new HashMap<>();
  private final List<DataFiles> outputs = new ArrayList<>();

  Rewrites(FileStoreTable table, CompactionContext context) {
    this.table = table;
    this.context = context;
    this.reads = new ReadContext(new RootAllocator(), context.memory());
    this.reservation = new Reservation(context.memory());
  }

  FileShape shape(int level) {
    return shapes.computeIfAbsent(level, unused -> FileShape.ofCompacted(table, level));
  }

  Output newOutput(BinaryRow partition, int bucket, int level, long firstSequence) {
    return newOutput(shape(level), partition, bucket, firstSequence);
  }

  Output newChangelog(BinaryRow partition, int bucket, int level) {
    FileShape shape =
        changelogShapes.computeIfAbsent(level, unused -> FileShape.ofChangelog(table, level));
    return newOutput(shape, partition, bucket, 0);
  }

  private Output newOutput(FileShape shape, BinaryRow partition, int bucket, long firstSequence) {
    DataFiles files = new DataFiles(shape);
    outputs.add(files);
    DataFilePathFactory paths =
        table.store().pathFactory().createDataFilePathFactory(partition, bucket);
    return new Output(
        files,
        files.shape().keyed()
            ? RollingWriter.ofRecords(files, paths)
            : RollingWriter.ofRows(files, paths, firstSequence));
  }

  /**
   * The most that a reader of the largest of these files holds: a row group, and a page of each
   * column.
   */
  long readerBytes(List<DataFileMeta> files) {
    long size = files.stream().mapToLong(DataFileMeta::fileSize).max().orElse(0);
    return Math.min(size, shape(0).rowGroupBytes())
        + Math.min(4 * size, READER_BYTES_PER_COLUMN * table.rowType().getFieldCount());
  }

  /** Charges the Arrow buffers and this much heap, and tells whether all of that is granted. */
  boolean charge(long heapBytes) {
    context.checkCancelled().run();
    return reservation.resize(allocator.getAllocatedMemory() + heapBytes);
  }

  /** From here on, the files written so far are the caller's to commit or to delete. */
  void keepOutputs() {
    outputs.clear();
    reservation.close();
  }

  @Override
  public void close() throws IOException {
    outputs.forEach(DataFiles::deleteAll);
    outputs.clear();
    Closing.all(List.of(reservation, reads, allocator, reads.allocator()));
  }

  /** The files of one rewrite. */
  final class Output implements AutoCloseable {
    private final DataFiles files;
    private final RollingWriter writer;

    private Output(DataFiles files, RollingWriter writer) {
      this.files = files;
      this.writer = writer;
    }

    /** Writes all that a source has, while its merge holds this much heap. */
    void copy(BatchSource source, LongSupplier inputBytes) throws IOException {
      for (Batch batch = source.next(); batch != null; batch = source.next()) {
        write(batch, 0, batch.rows(), inputBytes.getAsLong());
      }
    }

    void copy(StoredRowGroups source, int group) throws IOException {
      writer.copy(source, group);
      charge(files.retainedBytes());
    }

    void write(Batch batch, int from, int to, long otherBytes) throws IOException {
      writer.accept(batch, from, to);
      if (!charge(otherBytes + files.retainedBytes())) {
        files.flushRowGroups(MIN_ROW_GROUP_BYTES);
      }
    }

    List<DataFileMeta> finish() throws IOException {
      return writer.finish();
    }

    long retainedBytes() {
      return files.retainedBytes();
    }

    @Override
    public void close() {
      files.close();
    }
  }
}
