package dev.spillway.changelog.records;

import java.io.IOException;
import java.util.Comparator;
import java.util.function.LongConsumer;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.reader.RecordReader;
import org.jspecify.annotations.Nullable;

/** Reads a data file from the table. Finding a key decodes every record before it. */
final class ScanCursor implements RecordCursor {
  private final RecordReader<KeyValue> reader;
  private final Comparator<InternalRow> keyOrder;
  private final LongConsumer rowsRead;
  private RecordReader.@Nullable RecordIterator<KeyValue> batch;
  private @Nullable KeyValue current;
  private boolean finished;
  private long rows;

  /** {@code rowsRead} is told the number of decoded rows when the cursor closes. */
  ScanCursor(
      RecordReader<KeyValue> reader, Comparator<InternalRow> keyOrder, LongConsumer rowsRead) {
    this.reader = reader;
    this.keyOrder = keyOrder;
    this.rowsRead = rowsRead;
  }

  @Override
  public @Nullable KeyValue next() throws IOException {
    while (!finished) {
      if (batch != null) {
        current = batch.next();
        if (current != null) {
          rows++;
          return current;
        }
        releaseBatch();
      }
      batch = reader.readBatch();
      finished = batch == null;
    }
    return null;
  }

  @Override
  public @Nullable KeyValue find(InternalRow key) throws IOException {
    for (KeyValue record = current != null ? current : next(); record != null; record = next()) {
      int order = keyOrder.compare(record.key(), key);
      if (order >= 0) {
        return order == 0 ? record : null;
      }
    }
    return null;
  }

  @Override
  public void close() throws IOException {
    rowsRead.accept(rows);
    try (reader) {
      releaseBatch();
    }
  }

  private void releaseBatch() {
    if (batch != null) {
      batch.releaseBatch();
      batch = null;
    }
  }
}
