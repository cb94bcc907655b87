package dev.spillway.changelog.index;

import dev.spillway.changelog.records.RecordSource;
import dev.spillway.changelog.records.RowEncoder;
import dev.spillway.changelog.records.RowLayout;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;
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
  private final RowEncoder rows;
  private final RowEncoder keys;
  private final ByteArrayOutputStream firstKeys = new ByteArrayOutputStream();
  private final IntArrayList keyOffsets = new IntArrayList(16);
  private final IntArrayList rowOffsets = new IntArrayList(256);
  private byte[] raw = new byte[2 * BLOCK_BYTES];
  private byte[] compressed = new byte[0];
  private int rawLength;

  public IndexedFileWriter(
      RowLayout layout, BlockStore store, Allowance allowance, boolean compresses) {
    this.compresses = compresses;
    this.store = store;
    this.allowance = allowance;
    this.rows = new RowEncoder(layout.rowType(), 2);
    this.keys = new RowEncoder(layout.keyType(), 1);
    keyOffsets.add(0);
  }

  /** Copies every record of the source. Returns null as soon as the cache has no room for it. */
  public @Nullable IndexedFile write(RecordSource source) throws IOException {
    for (KeyValue record = source.next(); record != null; record = source.next()) {
      add(record, source.position());
      if (rawLength >= BLOCK_BYTES && !flush()) {
        return null;
      }
    }
    if (rawLength > 0 && !flush()) {
      return null;
    }
    store.seal();
    return reserve(0)
        ? new IndexedFile(store, firstKeys.toByteArray(), keyOffsets.toArray())
        : null;
  }

  private void add(KeyValue record, long position) {
    if (rawLength == 0) {
      BinaryRow key = keys.encode(record.key());
      key.setLong(key.getFieldCount() - 1, position);
      firstKeys.writeBytes(key.toBytes());
      keyOffsets.add(firstKeys.size());
    }
    BinaryRow row = rows.encode(record.value());
    row.setRowKind(record.valueKind());
    row.setLong(row.getFieldCount() - 2, record.sequenceNumber());
    row.setLong(row.getFieldCount() - 1, position);
    int size = row.getSizeInBytes();
    ensureRoom(size);
    row.getSegments()[0].get(row.getOffset(), raw, rawLength, size);
    rowOffsets.add(rawLength);
    rawLength += size;
  }

  private boolean flush() throws IOException {
    int count = rowOffsets.size();
    rowOffsets.add(rawLength);
    rowOffsets.add(count);
    ensureRoom(rowOffsets.size() * Integer.BYTES);
    MemorySegment trailer = MemorySegment.wrap(raw);
    for (int i = 0; i < rowOffsets.size(); i++, rawLength += Integer.BYTES) {
      trailer.putInt(rawLength, rowOffsets.get(i));
    }
    int capacity = IndexedFile.HEADER_BYTES + LZ4.maxCompressedLength(rawLength);
    if (compressed.length < capacity) {
      compressed = new byte[capacity + capacity / 8];
    }
    int stored =
        compresses
            ? LZ4.compress(raw, 0, rawLength, compressed, IndexedFile.HEADER_BYTES)
            : rawLength;
    if (stored >= rawLength) {
      stored = rawLength;
      System.arraycopy(raw, 0, compressed, IndexedFile.HEADER_BYTES, rawLength);
    }
    int length = IndexedFile.HEADER_BYTES + stored;
    ByteBuffer header = ByteBuffer.wrap(compressed);
    header.putInt(Integer.BYTES, rawLength);
    header.putInt(0, IndexedFile.checksum(compressed, length));
    rowOffsets.clear();
    rawLength = 0;
    if (!reserve(length)) {
      return false;
    }
    store.append(compressed, length);
    return true;
  }

  private boolean reserve(int nextBlockBytes) {
    long index = BOOKKEEPING_BYTES + firstKeys.size() + (long) keyOffsets.size() * Integer.BYTES;
    boolean onDisk = store instanceof BlockStore.OnDisk;
    return allowance.resize(
        index + store.memoryBytes() + (onDisk ? 0 : nextBlockBytes),
        store.diskBytes() + (onDisk ? nextBlockBytes : 0));
  }

  private void ensureRoom(int bytes) {
    if (raw.length - rawLength < bytes) {
      raw = Arrays.copyOf(raw, Math.addExact(rawLength + BLOCK_BYTES, bytes));
    }
  }
}
