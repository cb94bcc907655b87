package dev.spillway.arrow.record;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.FixedColumn;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/**
 * Paimon's order of records, as bytes to sort by: the key, then {@code sequence.field}, then the
 * sequence number, then a retraction before an addition. New rows leave out the last two, since
 * sorts and merges keep ties in arrival order. It is not thread-safe.
 */
public final class RecordOrder {
  private static final int SLICE_ROWS = 512;
  private static final int NO_COLUMN = -1;

  private final OrderedBytes key;
  private final OrderedBytes withinKey;
  private final int kindColumn;
  private final GrowableBytes encoded = new GrowableBytes();
  private final int[] starts = new int[SLICE_ROWS];
  private final int[] lengths = new int[SLICE_ROWS];

  private RecordOrder(OrderedBytes key, OrderedBytes withinKey, int kindColumn) {
    this.key = key;
    this.withinKey = withinKey;
    this.kindColumn = kindColumn;
  }

  /** For batches that start with the table's columns. */
  public static RecordOrder ofNewRows(FileStoreTable table) {
    return new RecordOrder(
        new OrderedBytes(table.rowType(), table.schema().trimmedPrimaryKeys(), false),
        sequenceFields(table.coreOptions(), table.rowType(), 0),
        NO_COLUMN);
  }

  /**
   * For records from data files. Their values, if they have any, must include the {@code
   * sequence.field} columns.
   */
  public static RecordOrder ofStored(CoreOptions options, RecordLayout layout) {
    int keyCount = layout.keyType().getFieldCount();
    return new RecordOrder(
            layout.keyOrder(),
            layout.valueType().getFieldCount() == 0
                ? new OrderedBytes()
                : sequenceFields(options, layout.valueType(), layout.firstValue()),
            NO_COLUMN)
        .thenBy(keyCount, DataTypes.BIGINT().notNull())
        .thenRetractionsFirst(keyCount + 1);
  }

  /** Whether a {@code RowKind}'s byte value is {@code -U} or {@code -D}. */
  public static boolean isRetraction(int kind) {
    return (kind & 1) != 0;
  }

  /** Breaks ties by one more column, ascending. */
  public RecordOrder thenBy(int column, DataType type) {
    return new RecordOrder(key, withinKey.then(column, type, false), kindColumn);
  }

  /** Breaks the ties that all columns leave, by an INT column of kinds. */
  public RecordOrder thenRetractionsFirst(int kinds) {
    return new RecordOrder(key, withinKey, kinds);
  }

  /** Appends each row's sort bytes, and how many of those are its key. */
  public void write(Batch batch, BytesColumn sortBytes, FixedColumn keyLengths) {
    int rows = batch.rows();
    int keyLength = key.fixedLength(batch);
    int withinKeyLength = withinKey.fixedLength(batch);
    if (keyLength < 0 || withinKeyLength < 0) {
      writeByRow(batch, sortBytes, keyLengths);
      return;
    }
    int stride = keyLength + withinKeyLength + (kindColumn == NO_COLUMN ? 0 : 1);
    for (int i = 0; i < Math.min(rows, SLICE_ROWS); i++) {
      starts[i] = i * stride;
      lengths[i] = stride;
    }
    encoded.clear();
    encoded.extend((long) SLICE_ROWS * stride);
    byte[] out = encoded.array();
    for (int from = 0; from < rows; from += SLICE_ROWS) {
      int to = Math.min(rows, from + SLICE_ROWS);
      key.writeFixed(batch, from, to, out, 0, stride);
      withinKey.writeFixed(batch, from, to, out, keyLength, stride);
      for (int row = from; kindColumn != NO_COLUMN && row < to; row++) {
        out[(row - from + 1) * stride - 1] = kindByte(batch, row);
      }
      sortBytes.append(out, starts, lengths, null, 0, to - from);
    }
    keyLengths.appendRepeated(keyLength, rows);
  }

  private void writeByRow(Batch batch, BytesColumn sortBytes, FixedColumn keyLengths) {
    for (int row = 0; row < batch.rows(); row++) {
      encoded.clear();
      key.write(batch, row, encoded);
      keyLengths.appendInt(encoded.size());
      withinKey.write(batch, row, encoded);
      if (kindColumn != NO_COLUMN) {
        encoded.write(kindByte(batch, row));
      }
      sortBytes.appendBytes(encoded.array(), 0, encoded.size());
    }
  }

  private byte kindByte(Batch batch, int row) {
    return (byte) (isRetraction(((FixedColumn) batch.column(kindColumn)).intAt(row)) ? 0 : 1);
  }

  private static OrderedBytes sequenceFields(CoreOptions options, RowType values, int firstValue) {
    OrderedBytes fields = new OrderedBytes();
    for (String name : options.sequenceField()) {
      // A tombstone can have a null in a NOT NULL column.
      fields =
          fields.then(
              firstValue + values.getFieldIndex(name),
              values.getField(name).type().nullable(),
              !options.sequenceFieldSortOrderIsAscending());
    }
    return fields;
  }
}
