package dev.spillway.arrow.task;

/** The engine's memory manager, as the engine-free code sees it. */
public interface MemoryPool {
  /** Returns how many of the bytes are granted. */
  long acquire(long bytes);

  void release(long bytes);
}
