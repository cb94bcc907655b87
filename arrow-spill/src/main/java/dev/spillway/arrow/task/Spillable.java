package dev.spillway.arrow.task;

import java.io.IOException;

/** Something that can give memory back when the engine asks for it. */
public interface Spillable {
  /** Frees what it can, and returns how many bytes it gave back to its {@link MemoryPool}. */
  long spill() throws IOException;
}
