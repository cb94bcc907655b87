package dev.spillway.arrow.record;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/**
 * The columns of a routed batch: the table's, then the slot. Sorted rows add their sort bytes. A
 * keyed table adds the row's kind, its arrival number within the slot, and how many of the sort
 * bytes are the key. The rest are the {@code sequence.field} columns.
 */
public record RunLayout(RowType values, boolean sorted, boolean keyed) implements RunFormat {
  public static RunLayout of(FileStoreTable table, boolean clustered) {
    boolean keyed = !table.primaryKeys().isEmpty();
    return new RunLayout(table.rowType(), keyed || clustered, keyed);
  }

  @Override
  public Batch newBatch(BufferAllocator allocator) {
    List<DataType> types = new ArrayList<>(values.getFieldTypes());
    types.add(DataTypes.INT());
    if (sorted) {
      types.add(DataTypes.BYTES());
    }
    if (keyed) {
      types.addAll(List.of(DataTypes.INT(), DataTypes.BIGINT(), DataTypes.INT()));
    }
    return Batch.of(types, allocator);
  }

  /** A view of the table's columns alone. */
  public Batch valuesOf(Batch batch) {
    return new Batch(batch.columns().subList(0, values.getFieldCount()));
  }

  @Override
  public FixedColumn slots(Batch batch) {
    return (FixedColumn) extra(batch, 0);
  }

  public FixedColumn kinds(Batch batch) {
    return (FixedColumn) extra(batch, 2);
  }

  public FixedColumn arrivals(Batch batch) {
    return (FixedColumn) extra(batch, 3);
  }

  @Override
  public BytesColumn sortBytes(Batch batch) {
    return (BytesColumn) extra(batch, 1);
  }

  public FixedColumn keyLengths(Batch batch) {
    return (FixedColumn) extra(batch, 4);
  }

  private Column extra(Batch batch, int index) {
    return batch.column(values.getFieldCount() + index);
  }
}
