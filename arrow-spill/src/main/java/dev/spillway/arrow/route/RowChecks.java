package dev.spillway.arrow.route;

import dev.spillway.arrow.ColumnarErrors;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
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
  /** Each is at the index of its byte value. */
  private static final RowKind[] KINDS = RowKind.values();

  private final String tableName;
  private final boolean keyed;
  private final RowType type;
  private final RowType typeOfDeletes;
  private final BufferAllocator allocator;
  private final @Nullable InternalRow defaults;
  private final int kindColumn;
  private final @Nullable RowKindFilter filter;

  RowChecks(FileStoreTable table, BufferAllocator allocator) {
    this.tableName = table.fullName();
    this.keyed = !table.primaryKeys().isEmpty();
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

  /** Checks the input, and fills in its defaults and the kinds that a rowkind.field gives. */
  void apply(RoutedRows rows) {
    Batch batch = rows.input();
    FixedColumn kinds = rows.kinds();
    if (kinds != null) {
      if (kindColumn >= 0) {
        parseKinds((BytesColumn) batch.column(kindColumn), kinds);
      } else if (kinds.size() < batch.rows()) {
        kinds.appendRepeated(RowKind.INSERT.toByteValue(), batch.rows() - kinds.size());
      }
      checkKinds(kinds);
    }
    for (int i = 0; i < type.getFieldCount(); i++) {
      Column column = batch.column(i);
      if (column.hasNulls()) {
        checkNulls(column, i, kinds);
        fillDefault(column, i);
      }
    }
  }

  /** Takes the slot from each row whose kind the table ignores. */
  void markIgnored(RoutedRows rows) {
    FixedColumn kinds = rows.kinds();
    if (kinds == null || filter == null) {
      return;
    }
    for (int row = 0; row < kinds.size(); row++) {
      if (!filter.test(KINDS[kinds.intAt(row)])) {
        rows.slotOfRow()[row] = RoutedRows.IGNORED;
      }
    }
  }

  private void checkKinds(FixedColumn kinds) {
    for (int row = 0; row < kinds.size(); row++) {
      int value = kinds.intAt(row);
      if (kinds.isNull(row) || value < 0 || value >= KINDS.length) {
        throw RouteErrors.badKindColumn(tableName, kinds.isNull(row) ? null : value);
      } else if (!keyed
          && KINDS[value].isRetract()
          && (filter == null || filter.test(KINDS[value]))) {
        throw RouteErrors.retractionWithoutKey(tableName, KINDS[value]);
      }
    }
  }

  /** The field wins over any kinds that the input has. */
  private void parseKinds(BytesColumn column, FixedColumn kinds) {
    kinds.clear();
    for (int row = 0; row < column.size(); row++) {
      String text = null;
      if (!column.isNull(row)) {
        text = new String(column.bytesAt(row), StandardCharsets.UTF_8);
      } else if (defaults != null && !defaults.isNullAt(kindColumn)) {
        text = defaults.getString(kindColumn).toString();
      }
      kinds.appendInt(parseKind(text).toByteValue());
    }
  }

  private RowKind parseKind(@Nullable String text) {
    for (RowKind kind : KINDS) {
      if (text != null && kind.shortString().equals(text.toUpperCase(Locale.ROOT))) {
        return kind;
      }
    }
    throw ColumnarErrors.badRowKind(tableName, type.getFieldNames().get(kindColumn), text);
  }

  private void checkNulls(Column column, int index, @Nullable FixedColumn kinds) {
    if (type.getTypeAt(index).isNullable()) {
      return;
    }
    boolean deletesMayOmit = typeOfDeletes.getTypeAt(index).isNullable();
    for (int row = 0; row < column.size(); row++) {
      boolean isDelete = kinds != null && kinds.intAt(row) == RowKind.DELETE.toByteValue();
      if (column.isNull(row) && !(deletesMayOmit && isDelete)) {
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
