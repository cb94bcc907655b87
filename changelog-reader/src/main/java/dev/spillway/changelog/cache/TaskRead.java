package dev.spillway.changelog.cache;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.scan.ReadContext;
import dev.spillway.changelog.SourceTable;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** What all steps of one task's read share. */
public final class TaskRead implements Closeable {
  public final SourceTable table;
  public final TaskScope scope;
  public final ReadMemory memory;
  public final ReadMetrics metrics = new ReadMetrics();
  public final BufferAllocator allocator = new RootAllocator();
  public final FileScans scans;

  /** Data files charge their own buffers, so everything else has an allocator apart from theirs. */
  private final ReadContext files;

  private final ReadMemory.Share buffers;

  public TaskRead(SourceTable table, TaskScope scope) {
    this.table = table;
    this.scope = scope;
    this.memory = new ReadMemory(scope.memory());
    this.buffers = memory.newShare();
    this.files = new ReadContext(new RootAllocator(), memory.newShare());
    this.scans = new FileScans(table, files, metrics);
  }

  /** Charges the batches that are allocated now. */
  public void chargeBuffers() {
    buffers.resize(allocator.getAllocatedMemory());
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(files, memory, allocator, files.allocator()));
  }
}
