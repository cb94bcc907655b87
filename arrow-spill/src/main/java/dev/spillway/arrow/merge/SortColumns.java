package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;

/** Gives a data file's batches the further columns that a merge needs. */
final class SortColumns implements AutoCloseable {
  private final RecordLayout layout;
  private final RecordOrder order;
  private final int origin;
  private final Batch added;

  SortColumns(RecordLayout layout, RecordOrder order, int origin, BufferAllocator allocator) {
    this.layout = layout;
    this.order = order;
    this.origin = origin;
    this.added = Batch.of(RecordLayout.SORT_TYPES, allocator);
  }

  /** A view that is valid until the next call. Any column after the values comes last. */
  Batch addTo(Batch stored, int level) {
    added.reset(Long.MAX_VALUE);
    List<Column> columns = new ArrayList<>(stored.columns());
    columns.addAll(layout.storedCount(), added.columns());
    Batch records = new Batch(columns);
    order.write(stored, layout.sortBytes(records), layout.keyLengths(records));
    layout.levels(records).appendRepeated(level, stored.rows());
    layout.origins(records).appendRepeated(origin, stored.rows());
    return records;
  }

  @Override
  public void close() {
    added.close();
  }
}
