package dev.spillway.spark.vector;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.FixedColumn;
import java.util.Arrays;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * Turns Spark's binary rows into columns a cache-sized block at a time, so that each column is one
 * tight loop instead of one call for each value.
 */
final class RowStage {
  private static final int BLOCK_BYTES = 64 << 10;
  private static final int BLOCK_BYTES_PER_COLUMN = 512;

  private final ValueLoader[] loaders;
  private final SliceScratch scratch;
  private final int blockBytes;
  private final int firstField;
  private final UnsafeRow view;
  private byte[] block = new byte[0];

  /** Where each row starts in the block, and after the last one, where it ends. */
  private final int[] starts;

  private int rows;

  RowStage(ValueLoader[] loaders, SliceScratch scratch, long maxBytes, int maxRows) {
    // A null takes one word of a row, however much it takes in the columns.
    long growth =
        Arrays.stream(loaders).mapToLong(ValueLoader::largestNullBytes).max().orElse(0)
            / Long.BYTES;
    this.loaders = loaders;
    this.scratch = scratch;
    this.blockBytes =
        (int)
            Math.min(
                maxBytes / Math.max(1, growth),
                Math.max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * loaders.length));
    this.starts = new int[Math.min(maxRows, SliceScratch.ROWS) + 1];
    this.firstField = UnsafeRow.calculateBitSetWidthInBytes(loaders.length);
    this.view = new UnsafeRow(loaders.length);
  }

  /** Copies the row in, if there is room. */
  boolean offer(UnsafeRow row) {
    int start = starts[rows];
    int length = row.getSizeInBytes();
    if (length > blockBytes - start || rows == starts.length - 1) {
      return false;
    }
    if (block.length == 0) {
      // The room past the end lets a string's last word be read whole.
      block = new byte[blockBytes + Long.BYTES];
    }
    Objects.checkFromIndexSize(start, length, blockBytes);
    row.writeToMemory(block, Platform.BYTE_ARRAY_OFFSET + start);
    starts[++rows] = start + length;
    return true;
  }

  void drain() {
    if (rows == 0) {
      return;
    }
    for (int i = 0; i < loaders.length; i++) {
      ValueLoader loader = loaders[i];
      switch (loader.source()) {
        case INT, FLOAT, LONG, DOUBLE, SMALL_DECIMAL ->
            drainNumbers(i, (FixedColumn) loader.column());
        case STRING, BINARY -> drainBytes(i, (BytesColumn) loader.column());
        case BOOLEAN, BYTE, SHORT, WIDE_DECIMAL, TIMESTAMP, ARRAY, MAP, STRUCT, VARIANT ->
            drainValues(i, loader);
      }
    }
    rows = 0;
  }

  private void drainNumbers(int field, FixedColumn column) {
    int slot = firstField + field * Long.BYTES;
    // Each number lies in the low bytes of its slot.
    for (int row = 0; row < rows; row++) {
      scratch.numbers[row] = GrowableBytes.longAt(block, starts[row] + slot);
      scratch.nulls[row] = isNull(row, field);
    }
    column.append(scratch.numbers, 0, rows);
    column.markNulls(scratch.nulls, 0, rows);
  }

  private void drainBytes(int field, BytesColumn column) {
    int slot = firstField + field * Long.BYTES;
    for (int row = 0; row < rows; row++) {
      long offsetAndSize = GrowableBytes.longAt(block, starts[row] + slot);
      scratch.starts[row] = starts[row] + (int) (offsetAndSize >> 32);
      scratch.lengths[row] = (int) offsetAndSize;
      scratch.nulls[row] = isNull(row, field);
    }
    column.append(block, scratch.starts, scratch.lengths, scratch.nulls, 0, rows);
  }

  private void drainValues(int field, ValueLoader loader) {
    for (int row = 0; row < rows; row++) {
      view.pointTo(block, Platform.BYTE_ARRAY_OFFSET + starts[row], starts[row + 1] - starts[row]);
      loader.load(view, field);
    }
  }

  private boolean isNull(int row, int field) {
    return (block[starts[row] + (field >>> 3)] & (1 << (field & 7))) != 0;
  }
}
