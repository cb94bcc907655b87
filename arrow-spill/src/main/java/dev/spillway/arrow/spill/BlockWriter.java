package dev.spillway.arrow.spill;

import dev.spillway.arrow.ColumnarErrors;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** Writes a byte stream as blocks. Only {@link #finish} makes a file that can be read. */
final class BlockWriter implements WritableByteChannel {
  private final String name;
  private final OutputStream out;
  private final BlockFormat format;
  private final byte[] block = new byte[BlockFormat.BLOCK_BYTES];
  private int length;
  private long blocks;
  private boolean open = true;

  BlockWriter(String name, OutputStream out, BlockFormat format) {
    this.name = name;
    this.out = out;
    this.format = format;
  }

  @Override
  public int write(ByteBuffer source) {
    int total = source.remaining();
    while (source.hasRemaining()) {
      int taken = Math.min(source.remaining(), block.length - length);
      source.get(block, length, taken);
      length += taken;
      if (length == block.length) {
        writeBlock();
      }
    }
    return total;
  }

  void finish() {
    if (length > 0) {
      writeBlock();
    }
    writeBlock();
    close();
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public void close() {
    if (open) {
      open = false;
      try {
        out.close();
      } catch (IOException e) {
        throw ColumnarErrors.spillFailed(name, e);
      }
    }
  }

  private void writeBlock() {
    byte[] stored = format.stored;
    int storedLength =
        length == 0 ? 0 : format.codec.compress(block, length, stored, BlockFormat.HEADER_BYTES);
    ByteBuffer.wrap(stored)
        .putInt(length)
        .putInt(storedLength)
        .putInt(format.checksum(blocks++, length, BlockFormat.HEADER_BYTES, storedLength));
    try {
      out.write(stored, 0, BlockFormat.HEADER_BYTES + storedLength);
    } catch (IOException e) {
      throw ColumnarErrors.spillFailed(name, e);
    }
    length = 0;
  }
}
