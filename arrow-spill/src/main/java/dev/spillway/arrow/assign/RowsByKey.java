package dev.spillway.arrow.assign;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.buffer.BufferLimits;
import dev.spillway.arrow.buffer.ExternalSort;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.OrderedBytes;
import dev.spillway.arrow.route.RoutedInput;
import dev.spillway.arrow.route.RoutedRows;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.shuffle.Parcel;
import dev.spillway.arrow.shuffle.ParcelUnpacker;
import dev.spillway.arrow.spill.SpillFiles;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.table.FileStoreTable;

/**
 * One task's share of a write's rows, on their way to being sorted: by key, then by their given
 * order, then by the task that sent them. So a task that runs again decides as it did before.
 */
final class RowsByKey implements RoutedInput, Closeable {
  private final BufferLimits limits;
  private final RoutedRows rows;
  private final SortedByLastColumn format;
  private final Batch extra;
  private final OrderedBytes key;
  private final ParcelUnpacker unpacker;
  private final ExternalSort sort;
  private final GrowableBytes encoded = new GrowableBytes();
  private int sender;

  RowsByKey(FileStoreTable table, Routing routing, BufferAllocator allocator, SpillFiles spills) {
    this.limits = BufferLimits.of(table);
    this.rows =
        new RoutedRows(
            table, routing, Batch.of(table.rowType().getFieldTypes(), allocator), allocator);
    this.format = new SortedByLastColumn(rows.types());
    this.extra = new SortedByLastColumn(List.of()).newBatch(allocator);
    this.key = new OrderedBytes(table.rowType(), table.primaryKeys(), false);
    this.unpacker = new ParcelUnpacker(this);
    this.sort = new ExternalSort(format, limits, allocator, spills);
  }

  void add(Parcel parcel, int from) throws IOException {
    sender = from;
    unpacker.unpack(parcel);
    stamp();
  }

  /** Its batches have the columns of {@link RoutedRows} first. */
  ExternalSort sort() {
    return sort;
  }

  /** Copies the key of a sorted row to the start of an empty buffer, and returns its length. */
  int copyKey(Batch sorted, int row, GrowableBytes target) {
    format.sortBytes(sorted).copyTo(row, target);
    return format.numbers(sorted).intAt(row);
  }

  @Override
  public RoutedRows rows() {
    return rows;
  }

  @Override
  public long batchBytes() {
    return limits.batchBytes();
  }

  @Override
  public void flush() throws IOException {
    stamp();
    List<Column> columns = new ArrayList<>(rows.columns().columns());
    columns.addAll(extra.columns());
    sort.add(new Batch(columns));
    rows.reset(limits.keptBytes());
    extra.reset(limits.keptBytes());
  }

  /** Ends the input. */
  void seal() throws IOException {
    flush();
    Closing.all(List.of(unpacker, rows, extra));
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(unpacker, rows, extra, sort));
  }

  /** Gives the rows that lack them their key's length and their sort bytes. */
  private void stamp() {
    Batch batch = rows.columns();
    var order = rows.orderColumn() < 0 ? null : (FixedColumn) batch.column(rows.orderColumn());
    for (int row = extra.rows(); row < batch.rows(); row++) {
      encoded.clear();
      key.write(batch, row, encoded);
      ((FixedColumn) extra.column(0)).appendInt(encoded.size());
      if (order != null) {
        encoded.writeLow(Long.reverseBytes(order.longAt(row) ^ Long.MIN_VALUE), Long.BYTES);
      }
      encoded.writeLow(Integer.reverseBytes(sender), Integer.BYTES);
      ((BytesColumn) extra.column(1)).appendBytes(encoded.array(), 0, encoded.size());
    }
  }
}
