package dev.spillway.arrow.spill;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.ColumnarErrors;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/** Reads blocks back as a byte stream. No byte is given out before its block has been checked. */
final class BlockReader implements ReadableByteChannel {
  private final String name;
  private final InputStream in;
  private final BlockFormat format;
  private final byte[] block = new byte[BlockFormat.BLOCK_BYTES];
  private int position;
  private int length;
  private long blocks;
  private boolean ended;
  private boolean open = true;

  BlockReader(String name, InputStream in, BlockFormat format) {
    this.name = name;
    this.in = in;
    this.format = format;
  }

  @Override
  public int read(ByteBuffer target) throws IOException {
    if (position == length && !ended) {
      readBlock();
    }
    if (ended) {
      return -1;
    }
    int taken = Math.min(target.remaining(), length - position);
    target.put(block, position, taken);
    position += taken;
    return taken;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public void close() throws IOException {
    open = false;
    in.close();
  }

  private void readBlock() throws IOException {
    fill(BlockFormat.HEADER_BYTES);
    ByteBuffer header = ByteBuffer.wrap(format.stored);
    int rawLength = header.getInt();
    int storedLength = header.getInt();
    int checksum = header.getInt();
    if (rawLength < 0
        || rawLength > block.length
        || storedLength < 0
        || storedLength > BlockFormat.MAX_STORED_BYTES) {
      throw damaged("has impossible sizes");
    }
    fill(storedLength);
    if (format.checksum(blocks, rawLength, 0, storedLength) != checksum) {
      throw damaged("fails its checksum");
    }
    ended = rawLength == 0;
    if (!ended && format.codec.decompress(format.stored, storedLength, block) != rawLength) {
      throw damaged("does not decompress to its size");
    }
    blocks++;
    position = 0;
    length = rawLength;
  }

  private void fill(int bytes) throws IOException {
    if (in.readNBytes(format.stored, 0, bytes) < bytes) {
      throw damaged("is cut short");
    }
  }

  private SpillwayException damaged(String how) {
    return ColumnarErrors.damagedSpill(name, "block " + blocks + " " + how);
  }
}
