package dev.spillway.arrow.buffer;

import dev.spillway.arrow.bytes.BytePlanes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.BatchIpc;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import org.apache.arrow.vector.ipc.WriteChannel;

/** Writes ranges of rows as a packed Arrow IPC stream, in record batches of about one size. */
final class RunWriter implements BatchConsumer, AutoCloseable {
  private final WriteChannel out;
  private final BufferLimits limits;
  private final Batch pending;
  private long largestChunk;

  RunWriter(WritableByteChannel out, Batch emptyBatch, BufferLimits limits) throws IOException {
    this.out = new WriteChannel(BytePlanes.packing(out));
    this.limits = limits;
    this.pending = emptyBatch;
    BatchIpc.writeSchema(pending, this.out);
  }

  @Override
  public void accept(Batch batch, int from, int to) throws IOException {
    if (pending.rows() == 0 && to - from == batch.rows()) {
      long bytes = batch.bytes();
      if (isFull(bytes) && bytes <= 2 * limits.chunkBytes()) {
        write(batch);
        return;
      }
    }
    for (int start = from; start < to; ) {
      int end = batch.endWithin(start, to, limits.chunkBytes() / 2);
      pending.append(batch, start, end);
      start = end;
      if (isFull(pending.bytes())) {
        flush();
      }
    }
  }

  /** Ends the stream, and returns the bytes of its largest record batch. */
  long finish() throws IOException {
    if (pending.rows() > 0) {
      flush();
    }
    BatchIpc.writeEnd(out);
    out.close();
    return largestChunk;
  }

  @Override
  public void close() {
    pending.close();
  }

  private boolean isFull(long bytes) {
    return bytes >= limits.chunkBytes() * 3 / 4;
  }

  private void flush() throws IOException {
    write(pending);
    pending.reset(limits.keptBytes());
  }

  private void write(Batch chunk) throws IOException {
    largestChunk = Math.max(largestChunk, chunk.bytes());
    BatchIpc.write(chunk, out);
  }
}
