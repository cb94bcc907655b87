package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Where each column of a read comes from, for one file. A stored field is read once however often
 * it is wanted, and what the file's metadata tells is not read at all.
 */
final class FileLayout implements AutoCloseable {
  private final BufferAllocator allocator;
  private final List<DataField> stored = new ArrayList<>();
  private final List<Function<Batch, Column>> sources = new ArrayList<>();
  private final List<Column> owned = new ArrayList<>();
  private boolean needsPositions;

  FileLayout(BufferAllocator allocator) {
    this.allocator = allocator;
  }

  void addStored(DataField field) {
    int index = indexOf(field);
    sources.add(batch -> batch.column(index));
  }

  void addConstant(DataType type, @Nullable Object value) {
    DataType held = PhysicalType.heldAs(type);
    Column one = newColumn(held);
    Column many = newColumn(held);
    sources.add(
        batch -> {
          if (one.size() == 0) {
            PaimonValues.append(one, held, value);
          }
          if (many.size() != batch.rows()) {
            many.clear();
            many.appendRepeated(one, 0, batch.rows());
          }
          return many;
        });
  }

  /** A number of row tracking. A file that lacks it has {@code first + step * position}. */
  void addTracked(DataField field, long first, int step) {
    int index = indexOf(field.newType(field.type().nullable()));
    FixedColumn filled = (FixedColumn) newColumn(field.type());
    needsPositions = true;
    sources.add(
        batch -> {
          FixedColumn known = (FixedColumn) batch.column(index);
          FixedColumn positions = (FixedColumn) batch.column(stored.size());
          filled.clear();
          for (int row = 0; row < known.size(); row++) {
            filled.appendLong(
                known.isNull(row) ? first + step * positions.longAt(row) : known.longAt(row));
          }
          return filled;
        });
  }

  /** After all other columns. */
  void addPositions() {
    needsPositions = true;
    sources.add(batch -> batch.column(stored.size()));
  }

  /** What to read from the file. */
  RowType storedType() {
    return new RowType(stored);
  }

  /** Whether the positions must follow that. A batch has at least one column. */
  boolean needsPositions() {
    return needsPositions || stored.isEmpty();
  }

  Batch arrange(Batch read) {
    List<Column> columns = new ArrayList<>(sources.size());
    for (var source : sources) {
      columns.add(source.apply(read));
    }
    return new Batch(columns);
  }

  long retainedBytes() {
    return new Batch(owned).retainedBytes();
  }

  @Override
  public void close() {
    owned.forEach(Column::close);
  }

  private int indexOf(DataField field) {
    for (int i = 0; i < stored.size(); i++) {
      if (stored.get(i).id() == field.id()) {
        return i;
      }
    }
    stored.add(field);
    return stored.size() - 1;
  }

  private Column newColumn(DataType type) {
    Column column = PhysicalType.newColumn(type, allocator);
    owned.add(column);
    return column;
  }
}
