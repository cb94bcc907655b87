package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/**
 * Some changes, as some of a table's columns and a kind for each row. It is filled again and again.
 */
public final class ChangeBatch implements AutoCloseable {
  private static final long KEPT_BYTES = 16 << 20;

  private final int[] columns;
  private final Batch own;
  private final FixedColumn kinds;
  private Batch shown;
  private Set<RowKind> wanted = EnumSet.allOf(RowKind.class);
  private int[] chosen = new int[0];
  private int chosenCount;

  /** Holds the {@code columns} of rows of this type. */
  public ChangeBatch(RowType type, int[] columns, BufferAllocator allocator) {
    List<DataType> types = new ArrayList<>();
    for (int column : columns) {
      types.add(PhysicalType.heldAs(type.getTypeAt(column)));
    }
    types.add(DataTypes.INT());
    this.columns = columns.clone();
    this.own = Batch.of(types, allocator);
    this.kinds = (FixedColumn) own.column(columns.length);
    this.shown = own;
  }

  /** Empties the batch. From now on it leaves out the changes of any other kind than these. */
  public void reset(Set<RowKind> wantedKinds) {
    own.reset(KEPT_BYTES);
    shown = own;
    wanted = wantedKinds;
  }

  public boolean wants(RowKind kind) {
    return wanted.contains(kind);
  }

  public int rows() {
    return kinds.size();
  }

  public RowKind kind(int row) {
    return RowKind.fromByteValue((byte) kinds.intAt(row));
  }

  /** The changes' columns, and then their kinds. */
  public Batch values() {
    return shown;
  }

  /** Adds a change whose values are a row of the columns that {@link #takeChosen} gets next. */
  public void choose(RowKind kind, int row) {
    if (wants(kind)) {
      if (chosenCount == chosen.length) {
        chosen = Arrays.copyOf(chosen, 2 * chosenCount + 64);
      }
      chosen[chosenCount++] = row;
      kinds.appendInt(kind.toByteValue());
    }
  }

  /** Copies the chosen rows from all of the table's columns. */
  public void takeChosen(List<Column> all) {
    for (int i = 0; i < columns.length; i++) {
      own.column(i).gather(all.get(columns[i]), chosen, 0, chosenCount);
    }
    chosenCount = 0;
  }

  /** Makes an empty batch a view of rows that start with just its columns, all of one kind. */
  public void show(RowKind kind, Batch rows) {
    List<Column> view = new ArrayList<>(rows.columns().subList(0, columns.length));
    view.add(kinds);
    kinds.appendRepeated(kind.toByteValue(), rows.rows());
    shown = new Batch(view);
  }

  @Override
  public void close() {
    own.close();
  }
}
