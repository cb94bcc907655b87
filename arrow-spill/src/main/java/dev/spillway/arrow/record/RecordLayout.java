package dev.spillway.arrow.record;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a primary-key table's records. They start as in a data file: the keys, the
 * sequence number, the kind and the values. To be merged, records also carry their sort bytes, how
 * many of those are the key, the level of their file, and a number for where they come from.
 */
public final class RecordLayout implements RunFormat {
  public static final List<DataType> SORT_TYPES =
      List.of(DataTypes.BYTES(), DataTypes.INT(), DataTypes.INT(), DataTypes.INT());

  private final RowType keyType;
  private final RowType valueType;
  private final int keyCount;
  private final int storedCount;
  private final OrderedBytes keyOrder;

  public RecordLayout(RowType keyType, RowType valueType) {
    this.keyType = (RowType) PhysicalType.heldAs(keyType);
    this.valueType = (RowType) PhysicalType.heldAs(valueType);
    this.keyOrder = new OrderedBytes(this.keyType, keyType.getFieldNames(), false);
    this.keyCount = keyType.getFieldCount();
    this.storedCount = firstValue() + valueType.getFieldCount();
  }

  /** The key columns of the table's data files: none for an append table. */
  public static RowType keyTypeOf(FileStoreTable table) {
    return table.store() instanceof KeyValueFileStore store
        ? store.newReaderFactoryBuilder().keyType()
        : RowType.of();
  }

  public RowType keyType() {
    return keyType;
  }

  public RowType valueType() {
    return valueType;
  }

  public int firstValue() {
    return keyCount + 2;
  }

  /** How many columns a data file has. */
  public int storedCount() {
    return storedCount;
  }

  /** A batch with a data file's columns alone. */
  public Batch newStoredBatch(BufferAllocator allocator) {
    return Batch.of(storedTypes(), allocator);
  }

  @Override
  public Batch newBatch(BufferAllocator allocator) {
    List<DataType> types = storedTypes();
    types.addAll(SORT_TYPES);
    return Batch.of(types, allocator);
  }

  @Override
  public boolean sorted() {
    return true;
  }

  @Override
  public @Nullable FixedColumn slots(Batch batch) {
    return null;
  }

  public FixedColumn sequences(Batch batch) {
    return (FixedColumn) batch.column(keyCount);
  }

  public FixedColumn kinds(Batch batch) {
    return (FixedColumn) batch.column(keyCount + 1);
  }

  public List<Column> values(Batch batch) {
    return batch.columns().subList(firstValue(), storedCount);
  }

  @Override
  public BytesColumn sortBytes(Batch batch) {
    return (BytesColumn) batch.column(storedCount);
  }

  public FixedColumn keyLengths(Batch batch) {
    return (FixedColumn) batch.column(storedCount + 1);
  }

  public FixedColumn levels(Batch batch) {
    return (FixedColumn) batch.column(storedCount + 2);
  }

  public FixedColumn origins(Batch batch) {
    return (FixedColumn) batch.column(storedCount + 3);
  }

  /** A key as its record's sort bytes start. The batch needs only the key columns. */
  public byte[] keyOf(Batch batch, int row) {
    GrowableBytes key = new GrowableBytes();
    keyOrder.write(batch, row, key);
    return Arrays.copyOf(key.array(), key.size());
  }

  OrderedBytes keyOrder() {
    return keyOrder;
  }

  /** Fills a data file's columns from one of Paimon's records. */
  public void append(KeyValue record, Batch batch) {
    PaimonValues.appendRow(batch.columns(), keyType, record.key());
    sequences(batch).appendLong(record.sequenceNumber());
    kinds(batch).appendInt(record.valueKind().toByteValue());
    PaimonValues.appendRow(values(batch), valueType, record.value());
  }

  /** Orders two records by their keys alone. */
  public int compareKeys(Batch left, int leftRow, Batch right, int rightRow) {
    // No key's bytes are a prefix of another's, so either length will do.
    return sortBytes(left)
        .compare(leftRow, sortBytes(right), rightRow, keyLengths(left).intAt(leftRow));
  }

  /** Where the key at {@code start} ends, among {@code count} rows that are in order. */
  public int endOfKey(Batch batch, int[] rows, int start, int count) {
    BytesColumn bytes = sortBytes(batch);
    int first = rows[start];
    int length = keyLengths(batch).intAt(first);
    int end = start + 1;
    while (end < count && bytes.startsAlike(first, bytes, rows[end], length)) {
      end++;
    }
    return end;
  }

  private List<DataType> storedTypes() {
    List<DataType> types = new ArrayList<>(keyType.getFieldTypes());
    types.addAll(List.of(DataTypes.BIGINT(), DataTypes.INT()));
    types.addAll(valueType.getFieldTypes());
    return types;
  }
}
