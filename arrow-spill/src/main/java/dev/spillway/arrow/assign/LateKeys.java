package dev.spillway.arrow.assign;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.buffer.ExternalSort;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.route.NewKeys;
import dev.spillway.arrow.route.RoutedRows;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;

/**
 * The rows of the new keys that came after {@link NewKeys} was full. They wait, sorted by hash, for
 * the end of the input. In that order, a hash that has had its rows need not be remembered.
 */
public final class LateKeys implements Closeable {
  private final RoutedRows rows;
  private final NewKeys newKeys;
  private final SortedByLastColumn format;
  private final long heldBytes;
  private final Batch late;
  private final ExternalSort sort;
  private final byte[] sortBytes = new byte[Long.BYTES];
  private int[] numbers = new int[0];
  private long lastGiven = -1;

  public LateKeys(
      RoutedRows rows,
      NewKeys newKeys,
      BufferLimits limits,
      BufferAllocator allocator,
      SpillFiles spills) {
    this.rows = rows;
    this.newKeys = newKeys;
    this.format = new SortedByLastColumn(rows.types());
    this.heldBytes = limits.runBytes() / 4;
    this.late = format.newBatch(allocator);
    this.sort = new ExternalSort(format, limits, allocator, spills);
  }

  /** Takes the rows that still wait for a bucket, and marks them as ignored where they were. */
  public void takeWaiting() throws IOException {
    int[] slots = rows.slotOfRow();
    makeRoom(rows.size());
    int count = 0;
    for (int row = 0; row < rows.size(); row++) {
      if (slots[row] != RoutedRows.IGNORED && rows.slots().get(slots[row]).isWaiting()) {
        numbers[count++] = row;
        format.numbers(late).appendInt(slots[row]);
        ByteBuffer.wrap(sortBytes).putInt(slots[row]).putInt(rows.hashes().intAt(row));
        format.sortBytes(late).appendBytes(sortBytes, 0, sortBytes.length);
        slots[row] = RoutedRows.IGNORED;
      }
    }
    List<Column> columns = rows.columns().columns();
    for (int i = 0; i < columns.size(); i++) {
      late.column(i).gather(columns.get(i), numbers, 0, count);
    }
    sort.add(late);
    late.close();
    if (sort.retainedBytes() > heldBytes) {
      sort.spill();
    }
  }

  /** Puts some of the rows back, once those before them have buckets. False if none is left. */
  public boolean giveBackSome() throws IOException {
    Batch sorted = sort.next();
    if (sorted == null) {
      return false;
    }
    BytesColumn order = format.sortBytes(sorted);
    if (newKeys.isFull() && order.word(0, 0) != lastGiven) {
      newKeys.writeIndexes();
    }
    lastGiven = order.word(sorted.rows() - 1, 0);
    makeRoom(sorted.rows());
    format.numbers(sorted).copyTo(0, sorted.rows(), numbers, 0);
    rows.append(sorted, numbers, 0, sorted.rows());
    return true;
  }

  public void spill() throws IOException {
    sort.spill();
  }

  public long retainedBytes() {
    return sort.retainedBytes() + (long) Integer.BYTES * numbers.length;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(late, sort));
  }

  private void makeRoom(int count) {
    if (numbers.length < count) {
      numbers = new int[count];
    }
  }
}
