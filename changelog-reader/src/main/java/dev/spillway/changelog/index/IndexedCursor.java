package dev.spillway.changelog.index;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchBlocks;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.merge.IndexedRecords;
import java.io.IOException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;

/** Reads an {@link IndexedFile}: on from block to block, or from the block that may hold a key. */
public final class IndexedCursor implements IndexedRecords {
  private static final LZ4SafeDecompressor LZ4 = LZ4Factory.fastestInstance().safeDecompressor();

  private final IndexedFile file;
  private final BlockStore.Reader blocks;
  private final @Nullable RoaringBitmap32 positions;
  private final BatchBlocks format = new BatchBlocks();
  private final Batch batch;
  private final Batch records;

  /** A block of which only some positions are shown. */
  private final Batch whole;

  private int batchBytes;
  private int[] shown = new int[0];
  private byte[] decompressed = new byte[0];
  private int block;

  /**
   * Starts at the first record.
   *
   * @param positions the records to show, or null for all
   * @param batchBytes a batch takes blocks until it has so many bytes, unless keys are looked up
   */
  public IndexedCursor(
      IndexedFile file, CopyLayout layout, @Nullable RoaringBitmap32 positions, int batchBytes)
      throws IOException {
    this.file = file;
    this.blocks = file.blocks().open();
    this.positions = positions;
    this.batchBytes = batchBytes;
    this.batch = layout.newBatch();
    this.records = layout.withKeys(batch);
    this.whole = positions == null ? batch : layout.newBatch();
  }

  @Override
  public void skipTo(byte[] key) {
    block = file.blockOf(key, block);
    batchBytes = 0;
  }

  @Override
  public @Nullable Batch next() throws IOException {
    batch.columns().forEach(Column::clear);
    while (block < file.blockCount() && (batch.rows() == 0 || batch.bytes() < batchBytes)) {
      if (positions == null) {
        load(block++);
      } else {
        loadShown(positions);
      }
    }
    return batch.rows() == 0 ? null : records;
  }

  @Override
  public void close() throws IOException {
    batch.close();
    whole.close();
    blocks.close();
  }

  private void loadShown(RoaringBitmap32 wanted) throws IOException {
    long next = wanted.nextValue(file.firstPosition(block));
    if (next < 0) {
      block = file.blockCount();
      return;
    }
    block = file.blockAt(next, block);
    whole.columns().forEach(Column::clear);
    load(block++);
    FixedColumn places = CopyLayout.positions(whole);
    shown = shown.length < places.size() ? new int[2 * places.size()] : shown;
    int count = 0;
    for (int row = 0; row < places.size(); row++) {
      if (wanted.contains((int) places.longAt(row))) {
        shown[count++] = row;
      }
    }
    batch.gather(whole, shown, 0, count);
  }

  @SuppressWarnings("ByteBufferBackingArray") // A store promises an array that starts at 0.
  private void load(int number) throws IOException {
    ByteBuffer stored = blocks.read(number);
    if (file.blocks() instanceof BlockStore.OnDisk
        && stored.getInt(0) != IndexedFile.checksum(stored.array(), stored.limit())) {
      throw new IOException("A cached block fails its checksum. The next attempt rebuilds it.");
    }
    int length = stored.getInt(Integer.BYTES);
    int header = IndexedFile.HEADER_BYTES;
    if (stored.limit() - header == length) {
      format.read(stored.array(), header, whole);
      return;
    }
    if (decompressed.length < length) {
      decompressed = new byte[length + length / 8];
    }
    LZ4.decompress(stored.array(), header, stored.limit() - header, decompressed, 0, length);
    format.read(decompressed, 0, whole);
  }
}
