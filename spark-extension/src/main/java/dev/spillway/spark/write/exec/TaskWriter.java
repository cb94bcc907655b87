package dev.spillway.spark.write.exec;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.shuffle.Parcel;
import dev.spillway.arrow.shuffle.ParcelUnpacker;
import dev.spillway.arrow.write.ColumnarWriter;
import dev.spillway.arrow.write.WriteContext;
import dev.spillway.arrow.write.WriteStats;
import dev.spillway.spark.task.LocalDisk;
import dev.spillway.spark.task.TaskMemory;
import dev.spillway.spark.vector.Ingest;
import dev.spillway.spark.write.TaskSpec;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** One task's writer. It takes rows, column batches, or the parcels of a {@link BatchShuffle}. */
public final class TaskWriter implements Closeable {
  private final TaskContext task = TaskContext.get();
  private final FileStoreTable table;
  private final IOManager compactionDisk;
  private final ColumnarWriter writer;
  private final Ingest ingest;
  private final ParcelUnpacker unpacker;
  private List<CommitMessage> finished = List.of();
  private boolean closed;

  /** The only task of a write whose input has just the table's columns. */
  public TaskWriter(TaskSpec spec) {
    this(spec, Routing.ofOneTask(spec.table(), spec.overwrite()), true);
  }

  TaskWriter(TaskSpec spec, Routing routing, boolean columnarCompaction) {
    LocalDisk disk = new LocalDisk();
    TaskMemory memory = new TaskMemory(task.taskMemoryManager());
    this.table = spec.table();
    this.compactionDisk = disk.newIoManager();
    this.writer =
        new ColumnarWriter(
            table,
            routing,
            new WriteContext(
                spec.commitUser(),
                spec.overwrite(),
                spec.fullCompaction(),
                columnarCompaction,
                memory,
                disk,
                compactionDisk,
                task::killTaskIfInterrupted));
    this.ingest = new Ingest(routing.input().type(), writer);
    this.unpacker = new ParcelUnpacker(writer);
    memory.spillFrom(writer);
  }

  public void write(InternalRow row) throws IOException {
    ingest.add(row);
  }

  public void writeBatch(ColumnarBatch batch) throws IOException {
    ingest.addAll(batch);
  }

  void writeShuffled(Parcel parcel) throws IOException {
    unpacker.unpack(parcel);
  }

  /** Writes all that is left. Nothing is visible until the messages are committed. */
  public List<CommitMessage> finish() throws IOException {
    ingest.finish();
    finished = writer.finish();
    WriteStats stats = writer.stats();
    TaskMetrics metrics = task.taskMetrics();
    metrics.outputMetrics().setBytesWritten(stats.bytes());
    metrics.outputMetrics().setRecordsWritten(stats.rows());
    metrics.incDiskBytesSpilled(stats.spilledBytes());
    metrics.incPeakExecutionMemory(stats.peakMemory());
    return finished;
  }

  WriteStats stats() {
    return writer.stats();
  }

  /** Deletes this task's files, also after {@link #finish}. */
  public void abort() throws IOException {
    try {
      close();
    } finally {
      UncommittedFiles.delete(table, finished);
    }
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      Closing.all(List.of(unpacker, writer, compactionDisk));
    }
  }
}
