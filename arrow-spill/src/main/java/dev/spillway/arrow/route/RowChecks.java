package dev.spillway.arrow.route;

import dev.spillway.arrow.ColumnarErrors;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;
import org.apache.paimon.utils.RowKindFilter;
import org.jspecify.annotations.Nullable;

/**
 * What Paimon does to each row before it routes it: NOT NULL checks, default values and row kinds.
 */
public final class RowChecks {
  private final String tableName;
  private final RowType type;
  private final RowType typeOfDeletes;
  private final BufferAllocator allocator;
  private final @Nullable InternalRow defaults;
  private final int kindColumn;
  private final @Nullable RowKindFilter filter;
  private byte[] kinds = new byte[0];

  public RowChecks(FileStoreTable table, BufferAllocator allocator) {
    this.tableName = table.fullName();
    this.type = table.rowType();
    this.typeOfDeletes = storedType(table);
    this.allocator = allocator;
    DefaultValueRow defaultRow = DefaultValueRow.create(type);
    this.defaults = defaultRow == null ? null : defaultRow.defaultValueRow();
    CoreOptions options = table.coreOptions();
    this.kindColumn = options.rowkindField().map(type::getFieldIndex).orElse(-1);
    this.filter = RowKindFilter.of(options);
  }

  /**
   * The columns as data files declare them. Some keyed tables relax NOT NULL there, for tombstones.
   */
  public static RowType storedType(FileStoreTable table) {
    return table.store() instanceof KeyValueFileStore store
        ? store.newReaderFactoryBuilder().readValueType()
        : table.rowType();
  }

  /**
   * Checks a batch and fills in its defaults.
   *
   * @param admitted receives the rows that the table takes, in order
   * @return their count
   */
  public int admit(Batch batch, int[] admitted) {
    int rows = batch.rows();
    if (kinds.length < rows) {
      kinds = new byte[rows];
    }
    if (kindColumn >= 0) {
      parseKinds((BytesColumn) batch.column(kindColumn));
    }
    for (int i = 0; i < type.getFieldCount(); i++) {
      Column column = batch.column(i);
      if (column.hasNulls()) {
        checkNulls(column, i);
        fillDefault(column, i);
      }
    }
    int count = 0;
    for (int row = 0; row < rows; row++) {
      admitted[count] = row;
      count += takes(row) ? 1 : 0;
    }
    return count;
  }

  /** Whether the table takes a row of the last batch, or ignores its kind. */
  boolean takes(int row) {
    return filter == null || filter.test(RowKind.fromByteValue(kinds[row]));
  }

  /** The kind of a row of the last batch, as {@link RowKind#toByteValue}. */
  byte kind(int row) {
    return kinds[row];
  }

  private void parseKinds(BytesColumn column) {
    for (int row = 0; row < column.size(); row++) {
      String text = null;
      if (!column.isNull(row)) {
        text = new String(column.bytesAt(row), StandardCharsets.UTF_8);
      } else if (defaults != null && !defaults.isNullAt(kindColumn)) {
        text = defaults.getString(kindColumn).toString();
      }
      kinds[row] = parseKind(text).toByteValue();
    }
  }

  private RowKind parseKind(@Nullable String text) {
    for (RowKind kind : RowKind.values()) {
      if (text != null && kind.shortString().equals(text.toUpperCase(Locale.ROOT))) {
        return kind;
      }
    }
    throw ColumnarErrors.badRowKind(tableName, type.getFieldNames().get(kindColumn), text);
  }

  private void checkNulls(Column column, int index) {
    if (type.getTypeAt(index).isNullable()) {
      return;
    }
    boolean deletesMayOmit = typeOfDeletes.getTypeAt(index).isNullable();
    for (int row = 0; row < column.size(); row++) {
      if (column.isNull(row) && !(deletesMayOmit && kinds[row] == RowKind.DELETE.toByteValue())) {
        throw ColumnarErrors.nullInRequiredColumn(tableName, type.getFieldNames().get(index));
      }
    }
  }

  private void fillDefault(Column column, int index) {
    if (defaults == null || defaults.isNullAt(index)) {
      return;
    }
    DataType columnType = type.getTypeAt(index);
    int rows = column.size();
    int[] sources = new int[rows];
    Arrays.setAll(sources, row -> column.isNull(row) ? rows : row);
    try (Column choices = PhysicalType.newColumn(columnType, allocator)) {
      choices.append(column, 0, rows);
      PaimonValues.append(choices, columnType, InternalRowUtils.get(defaults, index, columnType));
      column.clear();
      column.gather(choices, sources, 0, rows);
    }
  }
}
