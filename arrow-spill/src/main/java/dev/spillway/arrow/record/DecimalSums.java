package dev.spillway.arrow.record;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;
import org.jspecify.annotations.Nullable;

/**
 * Paimon adds decimals of up to 18 digits as longs, and lets the sum outgrow its precision. Such a
 * sum is stored as it is, since a retraction or a wider type makes it right again, and reads as
 * null. One that outgrows the four bytes of a short decimal cannot be stored.
 */
public final class DecimalSums {
  private final RowType type;
  private final int[] columns;
  private final boolean inParquet;

  /** What becomes of a column's sums. */
  public interface Storage {
    /** Whether a column can hold this one. If not, a read shows null, and a write fails here. */
    boolean holds(long unscaled);
  }

  /** For the columns of a read or a write. */
  public DecimalSums(CoreOptions options, RowType type) {
    this.type = type;
    this.inParquet = CoreOptions.FILE_FORMAT_PARQUET.equals(options.fileFormatString());
    this.columns =
        IntStream.range(0, type.getFieldCount())
            .filter(
                i ->
                    type.getTypeAt(i) instanceof DecimalType decimal
                        && Decimal.isCompact(decimal.getPrecision())
                        && "sum".equals(functionOf(options, type.getFields().get(i).name())))
            .toArray();
  }

  /** The aggregate function that the options name for a column, if any. */
  public static @Nullable String functionOf(CoreOptions options, String column) {
    String own = options.fieldAggFunc(column);
    return own != null ? own : options.fieldsDefaultFunc();
  }

  /** Turns the sums that exceed their precision into nulls, as a reader sees them. */
  public void hideOverflows(List<Column> values) {
    for (int column : columns) {
      FixedColumn sums = (FixedColumn) values.get(column);
      long limit = limit(column);
      for (int row = 0; row < sums.size(); row++) {
        if (sums.valueAt(row) >= limit || sums.valueAt(row) <= -limit) {
          sums.markNull(row);
        }
      }
    }
  }

  /** The same for one of Paimon's rows. */
  public InternalRow hideOverflows(InternalRow row) {
    InternalRow shown = row;
    for (int column : columns) {
      long sum = unscaled(row, column);
      if (sum >= limit(column) || sum <= -limit(column)) {
        GenericRow copy = new GenericRow(type.getFieldCount());
        for (int i = 0; i < copy.getFieldCount(); i++) {
          copy.setField(i, i == column ? null : InternalRowUtils.get(shown, i, type.getTypeAt(i)));
        }
        shown = copy;
      }
    }
    return shown;
  }

  /** Fails if a file would hold another number than one of the row's sums. */
  public void checkStorable(InternalRow row) {
    for (int column : columns) {
      storage(column, true).holds(unscaled(row, column));
    }
  }

  /** Fails if Paimon's own writer, which checks no sum, could store another number. */
  public void checkSafeForPaimonsWriter(String table) {
    for (int column : columns) {
      if (inParquet && PhysicalType.of(type.getTypeAt(column)) == PhysicalType.INT) {
        throw new SpillwayException(
            "Nothing was written to %s: Paimon's own writer would have to do this, and it lets a sum in the %s column '%s' wrap around. Widen the column with ALTER COLUMN to DECIMAL(18, %d), and run the statement again."
                .formatted(
                    table,
                    type.getTypeAt(column),
                    type.getFields().get(column).name(),
                    ((DecimalType) type.getTypeAt(column)).getScale()));
      }
    }
  }

  public Storage storage(int column, boolean inFile) {
    if (!(type.getTypeAt(column) instanceof DecimalType decimal)
        || PhysicalType.of(decimal) != PhysicalType.INT) {
      return sum -> true;
    }
    return sum -> {
      if (sum != (int) sum && inFile) {
        throw new SpillwayException(
            "Cannot store the sum %s in column '%s': it would overflow %s. Nothing is committed. Widen the column with ALTER COLUMN to DECIMAL(18, %d), and run the statement again."
                .formatted(
                    BigDecimal.valueOf(sum, decimal.getScale()),
                    type.getFields().get(column).name(),
                    decimal,
                    decimal.getScale()));
      }
      return sum == (int) sum;
    };
  }

  /** The least unscaled value that exceeds a decimal's precision. */
  public static long limitOf(DataType decimal) {
    return (long) Math.pow(10, PhysicalType.precision(decimal));
  }

  private long unscaled(InternalRow row, int column) {
    DecimalType decimal = (DecimalType) type.getTypeAt(column);
    return row.isNullAt(column)
        ? 0
        : row.getDecimal(column, decimal.getPrecision(), decimal.getScale()).toUnscaledLong();
  }

  private long limit(int column) {
    return limitOf(type.getTypeAt(column));
  }
}
