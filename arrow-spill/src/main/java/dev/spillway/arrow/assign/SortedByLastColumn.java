package dev.spillway.arrow.assign;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.RunFormat;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** Runs of some columns, then an INT that their user gives a meaning, then the bytes to sort by. */
record SortedByLastColumn(List<DataType> carried) implements RunFormat {
  @Override
  public Batch newBatch(BufferAllocator allocator) {
    List<DataType> types = new ArrayList<>(carried);
    types.addAll(List.of(DataTypes.INT(), DataTypes.BYTES()));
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

  FixedColumn numbers(Batch batch) {
    return (FixedColumn) batch.column(carried.size());
  }

  @Override
  public BytesColumn sortBytes(Batch batch) {
    return (BytesColumn) batch.column(carried.size() + 1);
  }
}
