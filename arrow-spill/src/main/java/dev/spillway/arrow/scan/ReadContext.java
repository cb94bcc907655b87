package dev.spillway.arrow.scan;

import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.Reservation;
import org.apache.arrow.memory.BufferAllocator;

/** What the open data files of one task share: its memory, and the count of each path's rows. */
public final class ReadContext implements AutoCloseable {
  private final BufferAllocator allocator;
  private final MemoryPool pool;
  private final Reservation memory;
  private long heldBytes;
  boolean isScan;
  long decodedRows;
  long paimonRows;
  long skippedRows;

  public ReadContext(BufferAllocator allocator, MemoryPool pool) {
    this.allocator = allocator;
    this.pool = pool;
    this.memory = new Reservation(pool);
  }

  /** For a query's scan, which may hold a row group of each open file, as Paimon's own does. */
  public static ReadContext ofScan(BufferAllocator allocator, MemoryPool pool) {
    var context = new ReadContext(allocator, pool);
    context.isScan = true;
    return context;
  }

  /**
   * For rows that are read again, and counted then. It holds no memory once its files are closed.
   */
  ReadContext uncounted() {
    return new ReadContext(allocator, pool);
  }

  public BufferAllocator allocator() {
    return allocator;
  }

  /** The rows that our decoder gave. */
  public long decodedRows() {
    return decodedRows;
  }

  /** The rows that were copied from Paimon's reader. */
  public long paimonRows() {
    return paimonRows;
  }

  /** The rows that were left out of the files that have been read to their end. */
  public long skippedRows() {
    return skippedRows;
  }

  /**
   * A reader holds only the pages that it is at, so it has nothing to give up if the pool refuses.
   * Asking makes the task's other operators spill.
   */
  void charge(long moreBytes) {
    heldBytes += moreBytes;
    memory.resize(heldBytes);
    if (heldBytes == 0) {
      memory.close();
    }
  }

  @Override
  public void close() {
    memory.close();
  }
}
