package dev.spillway.changelog.index;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.zip.CRC32C;

/**
 * A data file's records in small LZ4 blocks, with each block's first key and position in memory. A
 * look-up costs one block, where Parquet would decode a page of every column.
 *
 * <p>A block is its checksum, its raw length and its bytes, which are compressed if they are fewer
 * than that. Raw, it is one of {@link BatchBlocks}, in the columns of a {@link CopyLayout}.
 */
public final class IndexedFile {
  static final int HEADER_BYTES = 2 * Integer.BYTES;

  private final BlockStore blocks;
  private final byte[] firstKeys;
  private final int[] keyOffsets;
  private final int[] firstPositions;

  IndexedFile(BlockStore blocks, byte[] firstKeys, int[] keyOffsets, int[] firstPositions) {
    this.blocks = blocks;
    this.firstKeys = firstKeys;
    this.keyOffsets = keyOffsets;
    this.firstPositions = firstPositions;
  }

  public BlockStore blocks() {
    return blocks;
  }

  int blockCount() {
    return firstPositions.length;
  }

  /** The last block from {@code first} on that does not start after the key, or else that one. */
  int blockOf(byte[] key, int first) {
    return lastBlock(
        first,
        block ->
            Arrays.compareUnsigned(
                    firstKeys, keyOffsets[block], keyOffsets[block + 1], key, 0, key.length)
                <= 0);
  }

  /** The same for a position. */
  int blockAt(long position, int first) {
    return lastBlock(first, block -> firstPositions[block] <= position);
  }

  int firstPosition(int block) {
    return firstPositions[block];
  }

  /** The checksum of a stored block of this length, which covers all but itself. */
  static int checksum(byte[] block, int length) {
    CRC32C crc = new CRC32C();
    crc.update(block, Integer.BYTES, length - Integer.BYTES);
    return (int) crc.getValue();
  }

  private int lastBlock(int first, IntPredicate startsEarlyEnough) {
    int low = first;
    int high = blockCount();
    // Keys are often neighbours, so the next block is tried first.
    for (int probe = low + 1; low + 1 < high; probe = (low + high) >>> 1) {
      if (startsEarlyEnough.test(probe)) {
        low = probe;
      } else {
        high = probe;
      }
    }
    return low;
  }
}
