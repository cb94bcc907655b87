package dev.spillway.changelog.index;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchBlocks;
import dev.spillway.arrow.column.BatchSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.apache.paimon.utils.IntArrayList;
import org.jspecify.annotations.Nullable;

/** Builds an {@link IndexedFile}, asking for room before each block is stored. */
public final class IndexedFileWriter {
  private static final int BLOCK_BYTES = 8 << 10;
  private static final int BOOKKEEPING_BYTES = 512;
  private static final LZ4Compressor LZ4 = LZ4Factory.fastestInstance().fastCompressor();

  /** Grants room in the cache. */
  public interface Allowance {
    /** Asks for these totals, and returns whether they were granted. */
    boolean resize(long memoryBytes, long diskBytes);
  }

  private final BlockStore store;
  private final Allowance allowance;
  private final boolean compresses;
  private final CopyLayout layout;
  private final ByteArrayOutputStream firstKeys = new ByteArrayOutputStream();
  private final IntArrayList keyOffsets = new IntArrayList(16);
  private final IntArrayList firstPositions = new IntArrayList(16);
  private final GrowableBytes raw = new GrowableBytes();
  private byte[] compressed = new byte[0];

  public IndexedFileWriter(
      CopyLayout layout, BlockStore store, Allowance allowance, boolean compresses) {
    this.layout = layout;
    this.store = store;
    this.allowance = allowance;
    this.compresses = compresses;
    keyOffsets.add(0);
  }

  /** Copies records that have their positions. Returns null as soon as the cache has no room. */
  public @Nullable IndexedFile write(BatchSource source) throws IOException {
    for (Batch records = source.next(); records != null; records = source.next()) {
      Batch copy = layout.withoutKeys(records);
      int mostRows = 2 * copy.rowsIn(BLOCK_BYTES);
      for (int from = 0, to; from < copy.rows(); from = to) {
        to = copy.endWithin(from, Math.min(copy.rows(), from + mostRows), BLOCK_BYTES);
        firstKeys.writeBytes(layout.records().keyOf(records, from));
        keyOffsets.add(firstKeys.size());
        firstPositions.add(Math.toIntExact(CopyLayout.positions(copy).longAt(from)));
        raw.clear();
        BatchBlocks.write(copy, from, to, raw);
        if (!flush()) {
          return null;
        }
      }
    }
    store.seal();
    return reserve(0)
        ? new IndexedFile(
            store, firstKeys.toByteArray(), keyOffsets.toArray(), firstPositions.toArray())
        : null;
  }

  private boolean flush() throws IOException {
    int rawLength = raw.size();
    int capacity = IndexedFile.HEADER_BYTES + LZ4.maxCompressedLength(rawLength);
    if (compressed.length < capacity) {
      compressed = new byte[capacity + capacity / 8];
    }
    int stored =
        compresses
            ? LZ4.compress(raw.array(), 0, rawLength, compressed, IndexedFile.HEADER_BYTES)
            : rawLength;
    if (stored >= rawLength) {
      stored = rawLength;
      System.arraycopy(raw.array(), 0, compressed, IndexedFile.HEADER_BYTES, rawLength);
    }
    int length = IndexedFile.HEADER_BYTES + stored;
    ByteBuffer header = ByteBuffer.wrap(compressed);
    header.putInt(Integer.BYTES, rawLength);
    header.putInt(0, IndexedFile.checksum(compressed, length));
    if (!reserve(length)) {
      return false;
    }
    store.append(compressed, length);
    return true;
  }

  private boolean reserve(int nextBlockBytes) {
    long index = BOOKKEEPING_BYTES + firstKeys.size() + 2L * keyOffsets.size() * Integer.BYTES;
    boolean onDisk = store instanceof BlockStore.OnDisk;
    return allowance.resize(
        index + store.memoryBytes() + (onDisk ? 0 : nextBlockBytes),
        store.diskBytes() + (onDisk ? nextBlockBytes : 0));
  }
}
