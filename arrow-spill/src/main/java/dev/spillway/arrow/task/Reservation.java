package dev.spillway.arrow.task;

/**
 * All the memory that a writer has been granted, resized in steps so that the pool is rarely asked.
 */
public final class Reservation implements AutoCloseable {
  private static final long STEP = 1 << 20;

  private final MemoryPool pool;
  private long granted;
  private long peak;

  public Reservation(MemoryPool pool) {
    this.pool = pool;
  }

  /** Tells whether this many bytes are now granted. If not, the caller frees what it can. */
  public boolean resize(long bytes) {
    peak = Math.max(peak, bytes);
    long wanted = (bytes + STEP - 1) / STEP * STEP;
    if (bytes > granted) {
      granted += pool.acquire(wanted - granted);
    } else if (wanted + STEP < granted) {
      pool.release(granted - wanted);
      granted = wanted;
    }
    return bytes <= granted;
  }

  /** Gives back what is granted beyond this many bytes, and never asks for more. */
  public void shrink(long bytes) {
    resize(Math.min(bytes, granted));
  }

  public long granted() {
    return granted;
  }

  public long peak() {
    return peak;
  }

  @Override
  public void close() {
    if (granted > 0) {
      pool.release(granted);
      granted = 0;
    }
  }
}
