package dev.spillway.changelog.index;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.RecordLayout;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;

/**
 * A copy's columns: those of a record without its keys, which the values repeat, and a position.
 */
public record CopyLayout(
    RecordLayout records, List<Integer> keyColumns, BufferAllocator allocator) {
  private static final int BEFORE_VALUES = 2;

  Batch newBatch() {
    List<DataType> types = new ArrayList<>(List.of(DataTypes.BIGINT(), DataTypes.INT()));
    types.addAll(records.valueType().getFieldTypes());
    types.add(DataTypes.BIGINT());
    return Batch.of(types, allocator);
  }

  /** A view of records that have their positions. */
  Batch withoutKeys(Batch stored) {
    return new Batch(stored.columns().subList(keyColumns.size(), records.storedCount() + 1));
  }

  /** The view that {@link #withoutKeys} was taken of. */
  Batch withKeys(Batch copy) {
    List<Column> columns = new ArrayList<>();
    keyColumns.forEach(key -> columns.add(copy.column(BEFORE_VALUES + key)));
    columns.addAll(copy.columns());
    return new Batch(columns);
  }

  static FixedColumn positions(Batch batch) {
    return (FixedColumn) batch.column(batch.columns().size() - 1);
  }
}
