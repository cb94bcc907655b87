package dev.spillway.arrow.compact;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.record.RecordLayout;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.RecordLevelExpire;
import org.apache.paimon.types.DataType;
import org.jspecify.annotations.Nullable;

/** A compaction's input without the records that {@code record-level.expire-time} has outdated. */
final class Unexpired implements BatchSource {
  private static final long KEPT_BYTES = 16 << 20;

  private final BatchSource records;
  private final Batch kept;
  private final int column;
  private final DataType type;
  private final Function<InternalRow, Optional<Long>> seconds;
  private final long oldest;
  private final GenericRow time = new GenericRow(1);
  private int[] rows = new int[0];

  private Unexpired(
      BatchSource records, Batch kept, RecordLayout layout, String field, Duration lifetime) {
    this.records = records;
    this.kept = kept;
    this.column = layout.firstValue() + layout.valueType().getFieldIndex(field);
    this.type = layout.valueType().getField(field).type();
    this.seconds = RecordLevelExpire.createFieldGetterAndConvertToSecond(type, 0);
    this.oldest = Instant.now().minus(lifetime).getEpochSecond();
  }

  /** Takes {@code newBatch} for the columns that the records have. */
  static BatchSource of(
      BatchSource records, CoreOptions options, RecordLayout layout, Supplier<Batch> newBatch) {
    Duration lifetime = options.recordLevelExpireTime();
    return lifetime == null
        ? records
        : new Unexpired(records, newBatch.get(), layout, options.recordLevelTimeField(), lifetime);
  }

  @Override
  public @Nullable Batch next() throws IOException {
    for (Batch batch = records.next(); batch != null; batch = records.next()) {
      int count = listUnexpired(batch);
      if (count == batch.rows()) {
        return batch;
      } else if (count > 0) {
        kept.reset(KEPT_BYTES);
        kept.gather(batch, rows, 0, count);
        return kept;
      }
    }
    return null;
  }

  @Override
  public void close() throws IOException {
    kept.close();
    records.close();
  }

  private int listUnexpired(Batch batch) {
    if (rows.length < batch.rows()) {
      rows = new int[batch.rows()];
    }
    int count = 0;
    for (int row = 0; row < batch.rows(); row++) {
      time.setField(0, PaimonValues.get(batch.column(column), type, row));
      rows[count] = row;
      count += seconds.apply(time).orElse(oldest) >= oldest ? 1 : 0;
    }
    return count;
  }
}
