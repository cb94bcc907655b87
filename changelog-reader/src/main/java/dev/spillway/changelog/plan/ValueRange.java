package dev.spillway.changelog.plan;

import dev.spillway.changelog.schema.SchemaGuard;
import java.util.Objects;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.types.DataField;
import org.apache.paimon.utils.InternalRowUtils;
import org.jspecify.annotations.Nullable;

/**
 * The least and the greatest value of a numeric column in one file, with times in seconds. Both are
 * NaN if the file's statistics do not tell, so that no comparison with them holds.
 */
record ValueRange(double min, double max) {
  private static final ValueRange UNKNOWN = new ValueRange(Double.NaN, Double.NaN);
  private static final ValueRange ONLY_NULLS =
      new ValueRange(Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY);

  static ValueRange of(DataFileMeta file, int fieldId, SchemaGuard schemas) {
    TableSchema written = schemas.schema(file.schemaId());
    DataField column = written.idToFieldMap().get(fieldId);
    if (column == null) {
      return ONLY_NULLS;
    }
    SimpleStats stats = file.valueStats();
    int index =
        Objects.requireNonNullElseGet(file.valueStatsCols(), written::fieldNames)
            .indexOf(column.name());
    if (index < 0 || index >= stats.minValues().getFieldCount()) {
      return UNKNOWN;
    }
    if (!stats.nullCounts().isNullAt(index)
        && stats.nullCounts().getLong(index) == file.rowCount()) {
      return ONLY_NULLS;
    }
    return new ValueRange(
        number(InternalRowUtils.get(stats.minValues(), index, column.type())),
        number(InternalRowUtils.get(stats.maxValues(), index, column.type())));
  }

  /** The greatest absolute value, or 0 if there is none. */
  double magnitude() {
    return Math.max(0, Math.max(-min, max));
  }

  private static double number(@Nullable Object value) {
    if (value instanceof Timestamp time) {
      return time.getMillisecond() / 1000.0;
    } else if (value instanceof Decimal decimal) {
      return decimal.toBigDecimal().doubleValue();
    }
    return value instanceof Number number ? number.doubleValue() : Double.NaN;
  }
}
