package dev.spillway.arrow.scan;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.column.StructColumn;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Leaves out nested fields after the reading, where to do so before it would change the rows. A
 * merge function may look at a whole value, and Paimon's reader takes a struct for null if a file
 * has none of the fields that are asked for.
 */
final class PrunedBatches implements BatchSource {
  private final BatchSource source;
  private final RowType whole;
  private final RowType wanted;
  private final Batch copies;

  private PrunedBatches(
      BatchSource source, RowType whole, RowType wanted, BufferAllocator allocator) {
    this.source = source;
    this.whole = (RowType) PhysicalType.heldAs(whole);
    this.wanted = (RowType) PhysicalType.heldAs(wanted);
    this.copies = Batch.of(this.wanted.getFieldTypes(), allocator);
  }

  /** The wanted columns, of which those that are named have all of the table's nested fields. */
  static RowType whole(RowType wanted, RowType table, Predicate<DataField> named) {
    return wanted.copy(
        wanted.getFields().stream()
            .map(
                field ->
                    table.containsField(field.id()) && named.test(table.getField(field.id()))
                        ? table.getField(field.id())
                        : field)
            .toList());
  }

  /** Any columns after the type's are passed on. */
  static BatchSource of(
      BatchSource source, RowType whole, RowType wanted, BufferAllocator allocator) {
    return whole.equals(wanted) ? source : new PrunedBatches(source, whole, wanted, allocator);
  }

  @Override
  public @Nullable Batch next() throws IOException {
    Batch batch = source.next();
    if (batch == null) {
      return null;
    }
    List<Column> columns = new ArrayList<>(batch.columns());
    for (int i = 0; i < wanted.getFieldCount(); i++) {
      if (!whole.getTypeAt(i).equals(wanted.getTypeAt(i))) {
        copies.column(i).clear();
        copy(columns.get(i), whole.getTypeAt(i), copies.column(i), wanted.getTypeAt(i));
        columns.set(i, copies.column(i));
      }
    }
    return new Batch(columns);
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(source, copies));
  }

  private static void copy(Column from, DataType fromType, Column to, DataType toType) {
    int rows = from.size();
    if (to.children().isEmpty()) {
      to.append(from, 0, rows);
      return;
    }
    List<DataType> fromTypes = PhysicalType.childTypes(fromType);
    List<DataType> toTypes = PhysicalType.childTypes(toType);
    for (int i = 0; i < toTypes.size(); i++) {
      int index =
          toType instanceof RowType fields
              ? ((RowType) fromType).getFieldIndex(fields.getFieldNames().get(i))
              : i;
      copy(from.children().get(index), fromTypes.get(index), to.children().get(i), toTypes.get(i));
    }
    int[] numbers = new int[rows + 1];
    if (from instanceof ListColumn list) {
      Arrays.setAll(numbers, list::offset);
      ((ListColumn) to).appendEnds(numbers, rows);
    } else {
      ((StructColumn) to).appendRows(rows);
    }
    for (int row = 0; row < rows; row++) {
      numbers[row] = from.isNull(row) ? -1 : 0;
    }
    to.markNegativeAsNull(numbers, 0, rows);
  }
}
