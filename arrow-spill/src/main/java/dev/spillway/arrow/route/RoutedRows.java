package dev.spillway.arrow.route;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * A task's working batch, and the slot of each row once that is known. Its columns are what a
 * parcel carries: the table's, and where the write has them, each row's kind, its order and its
 * key's hash.
 */
public final class RoutedRows implements AutoCloseable {
  /** The slot of a row whose kind the table ignores. */
  public static final int IGNORED = -1;

  private final BufferAllocator allocator;
  private final List<DataType> types;
  private final Batch columns;
  private final Batch input;
  private final @Nullable FixedColumn kinds;
  private final int orderColumn;
  private final @Nullable FixedColumn hashes;
  private final Slots slots;
  private int[] slotOfRow = new int[0];
  private int routed;

  /** It shares the table's columns with the caller. */
  public RoutedRows(
      FileStoreTable table, Routing routing, Batch values, BufferAllocator allocator) {
    InputLayout layout = routing.input();
    // A key that moves leaves a delete behind.
    boolean hasKinds =
        layout.kinds()
            || table.coreOptions().rowkindField().isPresent()
            || routing.buckets() instanceof KeyBuckets;
    List<Column> all = new ArrayList<>(values.columns());
    this.allocator = allocator;
    this.types = new ArrayList<>(layout.values().getFieldTypes());
    this.kinds = hasKinds ? add(DataTypes.TINYINT(), all) : null;
    this.orderColumn = layout.ordered() ? all.size() : -1;
    if (layout.ordered()) {
      add(DataTypes.BIGINT(), all);
    }
    List<Column> given = new ArrayList<>(all);
    if (!layout.kinds()) {
      given.remove(kinds);
    }
    this.hashes = routing.buckets() instanceof DynamicBuckets ? add(DataTypes.INT(), all) : null;
    this.columns = new Batch(all);
    this.input = new Batch(given);
    this.slots = new Slots(routing.buckets());
  }

  /** The columns of the {@link InputLayout}, for rows that have yet to be routed. */
  public Batch input() {
    return input;
  }

  /** All columns. They are complete once the rows are routed. */
  public Batch columns() {
    return columns;
  }

  /** The types of all columns. */
  public List<DataType> types() {
    return List.copyOf(types);
  }

  /** An empty batch of the same columns, whose memory counts as this one's. */
  public Batch newBatch() {
    return Batch.of(types, allocator);
  }

  public Slots slots() {
    return slots;
  }

  public int size() {
    return columns.rows();
  }

  public boolean isRouted() {
    return routed == size();
  }

  /** Each row's number in {@link #slots}, or {@link #IGNORED}. The array may be longer. */
  public int[] slotOfRow() {
    return slotOfRow;
  }

  /** Appends rows that another task has routed, with their slots in this one. */
  public void append(Batch parcel, int[] slotsInParcel, int from, int to) {
    int at = routed;
    columns.append(parcel, from, to);
    System.arraycopy(slotsInParcel, from, markRouted(), at, to - from);
  }

  /** The heap that it takes. Its columns are counted by their allocator. */
  public long heapBytes() {
    return (long) Integer.BYTES * slotOfRow.length + slots.retainedBytes();
  }

  /** Empties the batch, and frees its memory if it held more than this. */
  public void reset(long keptBytes) {
    columns.reset(keptBytes);
    routed = 0;
  }

  /**
   * Empties the batch and keeps its memory, for a caller that resets the shared columns itself. A
   * second reset would find them empty, and free them as idle.
   */
  public void clear() {
    columns.columns().forEach(Column::clear);
    routed = 0;
  }

  /** Empties the batch and frees its memory. It stays usable. */
  @Override
  public void close() {
    columns.close();
    slotOfRow = new int[0];
    routed = 0;
  }

  /** Each row's {@link RowKind#toByteValue}, or null if all are inserts. */
  @Nullable FixedColumn kinds() {
    return kinds;
  }

  /** Where {@link InputLayout#ORDER} is among the columns, or -1. */
  public int orderColumn() {
    return orderColumn;
  }

  public FixedColumn hashes() {
    return Objects.requireNonNull(hashes, "Only dynamic buckets have hashes");
  }

  /** Returns {@link #slotOfRow}, with room for the caller to fill in all rows. */
  int[] markRouted() {
    routed = size();
    if (slotOfRow.length < routed) {
      slotOfRow = Arrays.copyOf(slotOfRow, routed + routed / 4);
    }
    return slotOfRow;
  }

  private FixedColumn add(DataType type, List<Column> all) {
    FixedColumn column = (FixedColumn) PhysicalType.newColumn(type, allocator);
    types.add(type);
    all.add(column);
    return column;
  }
}
