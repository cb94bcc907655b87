package dev.spillway.arrow.merge;

import dev.spillway.arrow.buffer.BufferLimits;
import org.apache.arrow.memory.BufferAllocator;

/** Moved to the buffer package. */
public final class SortedOutput extends dev.spillway.arrow.buffer.SortedOutput {
  public SortedOutput(RunLayout layout, BufferLimits limits, BufferAllocator allocator) {
    super(layout, limits, allocator);
  }
}
