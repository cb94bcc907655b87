package dev.spillway.changelog.records;

import java.io.IOException;
import java.util.Comparator;
import java.util.function.Function;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** Reads a data file from the table. Finding a key decodes every record before it. */
final class ScanCursor implements RecordCursor {
  private final FileRows rows;
  private final Function<InternalRow, KeyValue> toRecord;
  private final Comparator<InternalRow> keyOrder;
  private @Nullable KeyValue current;

  ScanCursor(
      FileRows rows, Function<InternalRow, KeyValue> toRecord, Comparator<InternalRow> keyOrder) {
    this.rows = rows;
    this.toRecord = toRecord;
    this.keyOrder = keyOrder;
  }

  @Override
  public @Nullable KeyValue next() throws IOException {
    InternalRow row = rows.next();
    current = row == null ? null : toRecord.apply(row);
    return current;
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
  public long position() {
    return rows.position();
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }
}
