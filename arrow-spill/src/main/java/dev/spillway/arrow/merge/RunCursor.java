package dev.spillway.arrow.merge;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchIpc;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.List;
import java.util.function.IntPredicate;
import org.apache.arrow.vector.ipc.ReadChannel;

/** A position in a run, of which one chunk is in memory. */
final class RunCursor implements Closeable {
  final Batch chunk;

  /** The chunk's first row that has not been taken. */
  int position;

  private final ReadChannel in;

  RunCursor(ReadableByteChannel run, Batch emptyChunk) {
    this.in = new ReadChannel(run);
    this.chunk = emptyChunk;
  }

  int last() {
    return chunk.rows() - 1;
  }

  /** Reads the next chunk if this one is used up, and tells whether the run has rows left. */
  boolean refill(long keptBytes) throws IOException {
    if (position < chunk.rows()) {
      return true;
    }
    chunk.reset(keptBytes);
    position = 0;
    return BatchIpc.read(in, chunk);
  }

  /** The end of the leading rows that pass a test. No row after one that fails may pass. */
  int endOf(IntPredicate passes) {
    int low = position;
    int high = chunk.rows();
    // The first probe is the next row, since many runs have none that passes.
    for (int probe = low; low < high; probe = (low + high) >>> 1) {
      if (passes.test(probe)) {
        low = probe + 1;
      } else {
        high = probe;
      }
    }
    return low;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(chunk, in));
  }
}
