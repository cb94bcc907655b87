package dev.spillway.spark.vector;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.BytesColumn;
import java.util.Arrays;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;

/**
 * Loads the strings of a vector with a dictionary. Spark follows several pointers and allocates for
 * each value that it decodes, so the values of recent ids are kept for as long as the batch lasts.
 */
final class DecodedStrings {
  // A power of two. Ids that collide only miss.
  private static final int CELLS = 1024;
  // An id, and the start and length of its value.
  private static final int CELL_INTS = 3;
  private static final int KEPT_BYTES = 64 << 10;

  private final int[] cells = new int[CELLS * CELL_INTS];
  private final GrowableBytes values = new GrowableBytes();
  private long batch = -1;

  /** Appends at most {@link SliceScratch#ROWS} rows, or none if the slice has no room for them. */
  void load(WritableColumnVector vector, int from, int to, SliceScratch slice, BytesColumn column) {
    if (batch != slice.batch()) {
      Arrays.fill(cells, -1);
      values.clear();
      batch = slice.batch();
    }
    WritableColumnVector ids = vector.getDictionaryIds();
    boolean hasNulls = vector.hasNull();
    boolean fits = slice.take((long) Integer.BYTES * (to - from));
    for (int i = 0; i < to - from && fits; i++) {
      slice.nulls[i] = hasNulls && vector.isNullAt(from + i);
      // A null's dictionary id is garbage.
      if (!slice.nulls[i]) {
        int cell = cellOf(ids.getDictId(from + i), vector, from + i);
        slice.starts[i] = cells[cell + 1];
        slice.lengths[i] = cells[cell + 2];
        fits = slice.take(slice.lengths[i]);
      }
    }
    if (fits) {
      column.append(values.array(), slice.starts, slice.lengths, slice.nulls, 0, to - from);
    }
    if (values.size() > KEPT_BYTES) {
      batch = -1;
      values.release();
    }
  }

  private int cellOf(int id, WritableColumnVector vector, int row) {
    int cell = (id & (CELLS - 1)) * CELL_INTS;
    if (cells[cell] != id) {
      byte[] value = vector.getBinary(row);
      cells[cell] = id;
      cells[cell + 1] = values.size();
      cells[cell + 2] = value.length;
      values.write(value, 0, value.length);
    }
    return cell;
  }
}
