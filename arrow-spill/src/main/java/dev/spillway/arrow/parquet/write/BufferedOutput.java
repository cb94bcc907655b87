package dev.spillway.arrow.parquet.write;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.paimon.shade.org.apache.parquet.io.OutputFile;
import org.apache.paimon.shade.org.apache.parquet.io.PositionOutputStream;

/**
 * A stream as parquet-java wants it. Thrift writes headers and footers a few bytes at a time, and
 * Paimon's local streams make a system call of each write and of each position.
 */
final class BufferedOutput extends PositionOutputStream implements OutputFile {
  private final OutputStream target;
  private final byte[] buffer;
  private int buffered;
  private long position;

  BufferedOutput(OutputStream target, byte[] buffer) {
    this.target = target;
    this.buffer = buffer;
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public void write(int value) throws IOException {
    if (buffered == buffer.length) {
      flush();
    }
    buffer[buffered++] = (byte) value;
    position++;
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    if (length > buffer.length - buffered) {
      flush();
    }
    if (length >= buffer.length) {
      target.write(bytes, from, length);
    } else {
      System.arraycopy(bytes, from, buffer, buffered, length);
      buffered += length;
    }
    position += length;
  }

  @Override
  public void flush() throws IOException {
    int length = buffered;
    buffered = 0;
    target.write(buffer, 0, length);
  }

  /** Leaves the target open: its owner closes it, also after a failure. */
  @Override
  public void close() throws IOException {
    flush();
  }

  @Override
  public PositionOutputStream create(long blockSizeHint) {
    return this;
  }

  @Override
  public PositionOutputStream createOrOverwrite(long blockSizeHint) {
    return this;
  }

  @Override
  public boolean supportsBlockSize() {
    return false;
  }

  @Override
  public long defaultBlockSize() {
    return 0;
  }
}
