package dev.spillway.changelog.index;

import dev.spillway.changelog.records.RecordCursor;
import dev.spillway.changelog.records.RowLayout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.function.Predicate;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.utils.ProjectedRow;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;

/** Reads an {@link IndexedFile}. Finding a key is a binary search over blocks, then within one. */
public final class IndexedCursor implements RecordCursor {
  private static final LZ4SafeDecompressor LZ4 = LZ4Factory.fastestInstance().safeDecompressor();

  private final IndexedFile file;
  private final BlockStore.Reader blocks;
  private final Comparator<InternalRow> keyOrder;
  private final int sequenceColumn;
  private final int level;
  private final @Nullable RoaringBitmap32 positions;
  private final BinaryRow row;
  private final ProjectedRow rowKey;
  private final BinaryRow blockKey;
  private final KeyValue record = new KeyValue();
  private MemorySegment[] raw = {MemorySegment.wrap(new byte[0])};
  private byte[] decompressed = new byte[0];
  private int block = -1;
  private int rowsStart;
  private int offsetsStart;
  private int rowCount;
  private int nextRow;

  /** {@code positions} are the records to show, all of which the copy has, or null for all. */
  public IndexedCursor(
      IndexedFile file, RowLayout layout, int level, @Nullable RoaringBitmap32 positions)
      throws IOException {
    this.file = file;
    this.blocks = file.blocks().open();
    this.positions = positions;
    this.keyOrder = layout.keyOrder();
    this.sequenceColumn = layout.rowType().getFieldCount();
    this.level = level;
    this.row = new BinaryRow(sequenceColumn + 2);
    this.rowKey = ProjectedRow.from(layout.keyProjection()).replaceRow(row);
    this.blockKey = new BinaryRow(layout.keyColumns().size() + 1);
  }

  @Override
  public @Nullable KeyValue next() throws IOException {
    if (positions != null) {
      long wanted = positions.nextValue(block < 0 ? 0 : (int) position() + 1);
      return wanted < 0 ? null : seek(wanted);
    }
    if (nextRow == rowCount) {
      if (block + 1 == file.blockCount()) {
        return null;
      }
      load(block + 1);
    }
    pointTo(nextRow++);
    return current();
  }

  @Override
  public @Nullable KeyValue find(InternalRow key) throws IOException {
    moveToLastBlock(first -> keyOrder.compare(first, key) <= 0);
    int high = rowCount;
    while (nextRow < high) {
      int middle = (nextRow + high) >>> 1;
      pointTo(middle);
      int order = keyOrder.compare(rowKey, key);
      if (order > 0) {
        high = middle;
      } else {
        nextRow = middle + 1;
        if (order == 0) {
          return positions == null || positions.contains((int) position()) ? current() : null;
        }
      }
    }
    return null;
  }

  @Override
  public long position() {
    return row.getLong(sequenceColumn + 1);
  }

  @Override
  public void close() throws IOException {
    blocks.close();
  }

  private KeyValue seek(long wanted) throws IOException {
    moveToLastBlock(first -> first.getLong(first.getFieldCount() - 1) <= wanted);
    do {
      pointTo(nextRow++);
    } while (position() < wanted);
    return current();
  }

  private void moveToLastBlock(Predicate<BinaryRow> startsEarlyEnough) throws IOException {
    int low = block;
    int high = file.blockCount();
    // Neighbouring keys usually share a block, so the next block is tried first.
    for (int probe = low + 1; low + 1 < high; probe = (low + high) >>> 1) {
      if (startsEarlyEnough.test(file.firstKey(probe, blockKey))) {
        low = probe;
      } else {
        high = probe;
      }
    }
    if (low != block) {
      load(low);
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // A store promises an array that starts at 0.
  private void load(int target) throws IOException {
    ByteBuffer stored = blocks.read(target);
    if (file.blocks() instanceof BlockStore.OnDisk
        && stored.getInt(0) != IndexedFile.checksum(stored.array(), stored.limit())) {
      throw new IOException("A cached block fails its checksum. The next attempt rebuilds it.");
    }
    int length = stored.getInt(Integer.BYTES);
    int header = IndexedFile.HEADER_BYTES;
    byte[] rows = stored.array();
    rowsStart = header;
    if (stored.limit() - header < length) {
      if (decompressed.length < length) {
        decompressed = new byte[length + length / 8];
      }
      LZ4.decompress(rows, header, stored.limit() - header, decompressed, 0, length);
      rows = decompressed;
      rowsStart = 0;
    }
    raw = new MemorySegment[] {MemorySegment.wrap(rows)};
    block = target;
    rowCount = raw[0].getInt(rowsStart + length - Integer.BYTES);
    offsetsStart = rowsStart + length - (rowCount + 2) * Integer.BYTES;
    nextRow = 0;
  }

  private void pointTo(int index) {
    int entry = offsetsStart + index * Integer.BYTES;
    int start = raw[0].getInt(entry);
    row.pointTo(raw, rowsStart + start, raw[0].getInt(entry + Integer.BYTES) - start);
  }

  private KeyValue current() {
    return record
        .replace(rowKey, row.getLong(sequenceColumn), row.getRowKind(), row)
        .setLevel(level);
  }
}
