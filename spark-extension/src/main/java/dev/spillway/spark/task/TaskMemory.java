package dev.spillway.spark.task;

import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.Spillable;
import java.io.IOException;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.memory.TaskMemoryManager;

/** An account with Spark's task memory manager, through which Spark can ask for a spill. */
public final class TaskMemory extends MemoryConsumer implements MemoryPool {
  private final Thread taskThread = Thread.currentThread();
  private Spillable holder = () -> 0;

  public TaskMemory(TaskMemoryManager manager) {
    super(manager, manager.pageSizeBytes(), MemoryMode.ON_HEAP);
  }

  public void spillFrom(Spillable target) {
    holder = target;
  }

  @Override
  public long acquire(long bytes) {
    return acquireMemory(bytes);
  }

  @Override
  public void release(long bytes) {
    freeMemory(bytes);
  }

  /**
   * A request from another thread, such as a script's feeder, cannot be met: what holds the memory
   * is not thread-safe.
   */
  @Override
  public long spill(long size, MemoryConsumer trigger) throws IOException {
    return Thread.currentThread() == taskThread ? holder.spill() : 0;
  }
}
