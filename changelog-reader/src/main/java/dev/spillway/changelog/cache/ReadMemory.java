package dev.spillway.changelog.cache;

import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.Reservation;

/** The memory that one task's read holds, charged to the engine. */
public final class ReadMemory implements AutoCloseable {

  private final Reservation reservation;
  private long used;

  public ReadMemory(MemoryPool pool) {
    this.reservation = new Reservation(pool);
  }

  public Share newShare() {
    return new Share();
  }

  @Override
  public void close() {
    reservation.close();
  }

  /** The memory of one holder. */
  public final class Share implements MemoryPool, AutoCloseable {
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

    /** For a holder that counts by itself, and needs its memory in any case. */
    @Override
    public long acquire(long more) {
      resize(bytes + more);
      return more;
    }

    @Override
    public void release(long fewer) {
      resize(bytes - fewer);
    }

    @Override
    public void close() {
      resize(0);
    }
  }
}
