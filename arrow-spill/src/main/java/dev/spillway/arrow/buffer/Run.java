package dev.spillway.arrow.buffer;

import dev.spillway.arrow.column.HeapStream;
import java.io.File;

/** Rows in order, as a packed Arrow IPC stream. */
sealed interface Run {
  /** The bytes of its largest record batch, which a merge must have room for. */
  long largestChunk();

  /** A run on the heap. */
  record InMemory(HeapStream bytes, long largestChunk) implements Run {}

  /** A run in a spill file. */
  record OnDisk(File file, long largestChunk) implements Run {}
}
