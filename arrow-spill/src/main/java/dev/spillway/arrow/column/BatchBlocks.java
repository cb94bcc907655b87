package dev.spillway.arrow.column;

import dev.spillway.arrow.bytes.GrowableBytes;
import java.util.Arrays;

/**
 * Writes a few rows as bytes, column after column, and appends them to a batch again. Arrow's IPC
 * would spend more on the header of so small a block than on its values. It is not thread-safe.
 */
public final class BatchBlocks {
  private int[] starts = new int[0];
  private int[] lengths = new int[0];

  public static void write(Batch batch, int from, int to, GrowableBytes out) {
    out.writeLow(to - from, Integer.BYTES);
    for (Column column : batch.columns()) {
      write(column, from, to, out);
    }
  }

  /** Appends the block that starts here. */
  public void read(byte[] block, int start, Batch batch) {
    int rows = GrowableBytes.intAt(block, start);
    int at = start + Integer.BYTES;
    for (Column column : batch.columns()) {
      at = read(block, at, rows, column);
    }
  }

  /** A byte that tells whether a bitmap of nulls follows, then any lengths, then the values. */
  private static void write(Column column, int from, int to, GrowableBytes out) {
    int firstNull = column.nextNull(from, to);
    out.write(firstNull < to ? 1 : 0);
    if (firstNull < to) {
      int bitmap = out.extend(bitmapBytes(to - from));
      Arrays.fill(out.array(), bitmap, out.size(), (byte) 0);
      for (int row = firstNull; row < to; row = column.nextNull(row + 1, to)) {
        out.array()[bitmap + (row - from) / 8] |= (byte) (1 << (row - from) % 8);
      }
    }
    if (column instanceof FixedColumn numbers) {
      int width = numbers.width();
      int at = out.extend(numbers.bytes(from, to));
      for (int row = from; row < to; row++, at += width) {
        GrowableBytes.setLong(out.array(), at, numbers.valueAt(row));
      }
    } else if (column instanceof BytesColumn bytes) {
      for (int row = from; row < to; row++) {
        out.writeLow(bytes.length(row), Integer.BYTES);
      }
      int at = out.extend(bytes.offset(to) - bytes.offset(from));
      bytes.copyTo(from, to, out.array(), at);
    } else if (column instanceof ListColumn list) {
      for (int row = from; row < to; row++) {
        out.writeLow(list.offset(row + 1) - list.offset(row), Integer.BYTES);
      }
      write(list.elements(), list.offset(from), list.offset(to), out);
    } else {
      column.children().forEach(field -> write(field, from, to, out));
    }
  }

  /** Returns where the column's bytes end. */
  private int read(byte[] block, int start, int rows, Column column) {
    int first = column.size;
    int bitmap = start + 1;
    int values = bitmap + (block[start] == 0 ? 0 : bitmapBytes(rows));
    int end = readValues(block, values, rows, column);
    for (int at = bitmap; at < values; at++) {
      for (int nulls = block[at] & 0xFF; nulls != 0; nulls &= nulls - 1) {
        column.setNull(first + 8 * (at - bitmap) + Integer.numberOfTrailingZeros(nulls));
      }
    }
    return end;
  }

  private int readValues(byte[] block, int start, int rows, Column column) {
    if (column instanceof FixedColumn numbers) {
      numbers.appendPlain(block, start, rows);
      return start + rows * numbers.width();
    }
    int at = start + Integer.BYTES * rows;
    if (column instanceof BytesColumn bytes) {
      if (starts.length < rows) {
        starts = new int[2 * rows];
        lengths = new int[2 * rows];
      }
      for (int row = 0; row < rows; row++) {
        starts[row] = at;
        lengths[row] = GrowableBytes.intAt(block, start + Integer.BYTES * row);
        at += lengths[row];
      }
      bytes.append(block, starts, lengths, null, 0, rows);
      return at;
    } else if (column instanceof ListColumn list) {
      int before = list.elements().size;
      int elements = 0;
      for (int row = 0; row < rows; row++) {
        elements += GrowableBytes.intAt(block, start + Integer.BYTES * row);
        list.appendEnd(before + elements);
      }
      return read(block, at, elements, list.elements());
    }
    int end = start;
    for (Column field : column.children()) {
      end = read(block, end, rows, field);
    }
    ((StructColumn) column).appendRows(rows);
    return end;
  }

  private static int bitmapBytes(int rows) {
    return (rows + 7) / 8;
  }
}
