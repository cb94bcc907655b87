package dev.spillway.changelog.records;

import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.Reservation;
import dev.spillway.changelog.split.BucketFile;
import org.apache.paimon.types.RowType;

/** The heap that one task's read holds, charged to the engine. */
public final class ReadMemory implements AutoCloseable {
  private static final long ROW_GROUP_BYTES = 128 << 20;
  private static final long PAGE_BYTES = 1 << 20;
  private static final long VECTOR_BYTES = 16 << 10;
  private static final int COMPRESSION = 4;

  private final Reservation reservation;
  private long used;

  public ReadMemory(MemoryPool pool) {
    this.reservation = new Reservation(pool);
  }

  /** What an open file holds: a row group as stored, and a page and a vector of each column. */
  public static long ofOpen(BucketFile file, RowType rowType) {
    long size = file.meta().fileSize();
    int columns = rowType.getFieldCount();
    return Math.min(size, ROW_GROUP_BYTES)
        + Math.min(COMPRESSION * size, columns * PAGE_BYTES)
        + columns * VECTOR_BYTES;
  }

  public Share newShare() {
    return new Share();
  }

  @Override
  public void close() {
    reservation.close();
  }

  /** The memory of one holder. */
  public final class Share implements AutoCloseable {
    private long bytes;

    /**
     * Asks for memory that the holder can do without. A read gives nothing back on request, so it
     * takes such memory only while as much again is left for the rest of the task.
     */
    public boolean tryResize(long wanted) {
      long total = used + wanted - bytes;
      boolean granted = total <= reservation.granted() || reservation.resize(2 * total);
      resize(granted ? wanted : bytes);
      return granted;
    }

    /** Charges memory that the holder needs in any case. */
    public void resize(long wanted) {
      long growth = wanted - bytes;
      used += growth;
      bytes = wanted;
      if (growth > 0) {
        reservation.resize(used);
      } else {
        reservation.shrink(used);
      }
    }

    @Override
    public void close() {
      resize(0);
    }
  }
}
