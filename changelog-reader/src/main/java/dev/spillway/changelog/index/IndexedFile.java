package dev.spillway.changelog.index;

import java.util.zip.CRC32C;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;

/**
 * A data file's records as rows in small LZ4 blocks, with each block's first key in memory. A
 * look-up costs one block, where Parquet would decode a page of every column.
 *
 * <p>A block is its checksum, its raw length and its bytes, which are compressed if they are fewer
 * than that. Raw, it is the rows, the offset of each, the offset of their end, and their count. A
 * row is the table's columns, the sequence number and the position in the data file. A first key is
 * followed by its position too.
 */
public final class IndexedFile {
  static final int HEADER_BYTES = 2 * Integer.BYTES;

  private final BlockStore blocks;
  private final MemorySegment[] firstKeys;
  private final int[] keyOffsets;

  IndexedFile(BlockStore blocks, byte[] firstKeys, int[] keyOffsets) {
    this.blocks = blocks;
    this.firstKeys = new MemorySegment[] {MemorySegment.wrap(firstKeys)};
    this.keyOffsets = keyOffsets;
  }

  public BlockStore blocks() {
    return blocks;
  }

  int blockCount() {
    return keyOffsets.length - 1;
  }

  BinaryRow firstKey(int block, BinaryRow reused) {
    reused.pointTo(firstKeys, keyOffsets[block], keyOffsets[block + 1] - keyOffsets[block]);
    return reused;
  }

  /** The checksum of a stored block of this length, which covers all but itself. */
  static int checksum(byte[] block, int length) {
    CRC32C crc = new CRC32C();
    crc.update(block, Integer.BYTES, length - Integer.BYTES);
    return (int) crc.getValue();
  }
}
