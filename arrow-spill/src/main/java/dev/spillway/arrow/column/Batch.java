package dev.spillway.arrow.column;

import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataType;

/**
 * Columns of one length. Closing frees the memory, and leaves an empty batch that can be reused.
 */
public final class Batch implements AutoCloseable {
  private static final long IDLE_BYTES_PER_COLUMN = 2048;

  private final List<Column> columns;
  // Loops over rows ask for a column each time, and a list has several classes.
  private final Column[] byIndex;
  private long mostBytes;

  /** A batch over existing columns, which it shares with their owner. */
  public Batch(List<Column> columns) {
    this.columns = List.copyOf(columns);
    this.byIndex = columns.toArray(new Column[0]);
  }

  public static Batch of(List<DataType> types, BufferAllocator allocator) {
    return new Batch(types.stream().map(type -> PhysicalType.newColumn(type, allocator)).toList());
  }

  public List<Column> columns() {
    return columns;
  }

  public Column column(int index) {
    return byIndex[index];
  }

  public int rows() {
    return byIndex[0].size();
  }

  public long bytes() {
    long bytes = 0;
    for (Column column : byIndex) {
      bytes += column.bytes(0, column.size());
    }
    return bytes;
  }

  /**
   * Where a range should end to take at most this many bytes, however uneven its rows are. It keeps
   * at least one row.
   */
  public int endWithin(int from, int to, long bytes) {
    int rows = to - from;
    while (rows > 1) {
      long taken = 0;
      for (Column column : columns) {
        taken += column.bytes(from, from + rows);
      }
      if (taken <= bytes) {
        break;
      }
      // In proportion, which is right for even rows, and by an eighth at least, so that this ends.
      rows = (int) Math.max(1, rows * Math.min(0.875, (double) bytes / taken));
    }
    return from + rows;
  }

  /** How many of this batch's rows take about this many bytes: at least one. */
  public int rowsIn(long bytes) {
    return (int) Math.max(1, Math.min(rows(), bytes * rows() / Math.max(1, bytes())));
  }

  public void append(Batch source, int from, int to) {
    for (int i = 0; i < columns.size(); i++) {
      column(i).append(source.column(i), from, to);
    }
  }

  public void gather(Batch source, int[] rows, int from, int to) {
    int shortest = Integer.MAX_VALUE;
    for (int i = 0; i < columns.size(); i++) {
      shortest = Math.min(shortest, source.column(i).size());
    }
    Column.checkRows(rows, from, to, shortest);
    for (int i = 0; i < columns.size(); i++) {
      column(i).gatherChecked(source.column(i), rows, from, to);
    }
  }

  /** The memory that the batch holds, used or not. */
  public long retainedBytes() {
    long bytes = 0;
    for (Column column : columns) {
      bytes += column.retainedBytes();
    }
    return bytes;
  }

  /**
   * Empties the batch. Its memory is freed too if it held more than this, since a huge value is
   * rare, or if its columns grew large one after another, so that most of their room lies idle.
   */
  public void reset(long keptBytes) {
    long bytes = bytes();
    mostBytes = Math.max(mostBytes, bytes);
    // A buffer doubles, so up to half of it is idle anyway.
    long usual = mostBytes * 9 / 4 + IDLE_BYTES_PER_COLUMN * columns.size();
    if (bytes > keptBytes || retainedBytes() > usual) {
      close();
    } else {
      columns.forEach(Column::clear);
    }
  }

  @Override
  public void close() {
    columns.forEach(Column::close);
    mostBytes = 0;
  }
}
