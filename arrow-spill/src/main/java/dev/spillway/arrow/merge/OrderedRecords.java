package dev.spillway.arrow.merge;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.KeyValue;
import org.apache.paimon.reader.RecordReader;
import org.jspecify.annotations.Nullable;

/** Records that Paimon's merge has put in order, as one run with the columns that ours needs. */
final class OrderedRecords implements BatchSource {
  private static final int BATCH_ROWS = 1024;
  private static final long BATCH_BYTES = 1 << 20;

  private final RecordLayout layout;
  private final RecordOrder order;
  private final RecordReader<List<KeyValue>> keys;
  private final int origin;
  private final Batch batch;
  private RecordReader.@Nullable RecordIterator<List<KeyValue>> current;
  private boolean ended;

  OrderedRecords(
      RecordLayout layout,
      RecordOrder order,
      RecordReader<List<KeyValue>> keys,
      int origin,
      BufferAllocator allocator) {
    this.origin = origin;
    this.layout = layout;
    this.order = order;
    this.keys = keys;
    this.batch = layout.newBatch(allocator);
  }

  @Override
  public @Nullable Batch next() throws IOException {
    batch.reset(2 * BATCH_BYTES);
    while (!ended && batch.rows() < BATCH_ROWS && batch.bytes() < BATCH_BYTES) {
      List<KeyValue> records = current == null ? null : current.next();
      if (records == null) {
        release();
        current = keys.readBatch();
        ended = current == null;
        continue;
      }
      for (KeyValue record : records) {
        layout.append(record, batch);
        layout.levels(batch).appendInt(record.level());
      }
    }
    if (batch.rows() == 0) {
      return null;
    }
    layout.origins(batch).appendRepeated(origin, batch.rows());
    order.write(batch, layout.sortBytes(batch), layout.keyLengths(batch));
    return batch;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.<AutoCloseable>of(this::release, keys, batch));
  }

  private void release() {
    if (current != null) {
      current.releaseBatch();
      current = null;
    }
  }
}
