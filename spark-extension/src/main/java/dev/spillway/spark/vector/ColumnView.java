package dev.spillway.spark.vector;

import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * One of our columns as a vector of Spark's. It is one class for all types, so that the calls in
 * Spark's own arrays and structs always meet the same one, and are inlined.
 */
final class ColumnView extends ColumnVector {
  private static final long MICROS_PER_MILLI = 1000;
  private static final long LARGEST_COMPACT = 999_999_999_999_999_999L;

  private final DataType stored;
  private final ColumnView[] children;
  private final long unit;
  private final long decimalLimit;
  private Column column;

  ColumnView(DataType stored, Column column) {
    super(SparkBatches.sparkType(stored));
    this.stored = stored;
    this.column = column;
    // Spark's map has the keys and the values as its own children.
    List<DataType> types =
        PhysicalType.childTypes(
            stored instanceof MapType ? PhysicalType.childTypes(stored).get(0) : stored);
    this.children = new ColumnView[types.size()];
    for (int i = 0; i < children.length; i++) {
      children[i] = new ColumnView(types.get(i), childrenOf(column).get(i));
    }
    boolean inMillis = stored.is(DataTypeFamily.TIMESTAMP) && PhysicalType.precision(stored) <= 3;
    this.unit = inMillis ? MICROS_PER_MILLI : 1;
    this.decimalLimit =
        stored instanceof DecimalType decimal && column instanceof FixedColumn
            ? BigInteger.TEN.pow(decimal.getPrecision()).longValueExact()
            : 0;
  }

  void show(Column next) {
    column = next;
    for (int i = 0; i < children.length; i++) {
      children[i].show(childrenOf(next).get(i));
    }
    if (decimalLimit > 0) {
      // Paimon lets a sum outgrow its precision. Spark makes that a null, but only in a row.
      ((FixedColumn) next).markNullFrom(decimalLimit);
    }
  }

  /** The column behind it, if that holds values of this type in the same form. */
  @Nullable Column columnAs(DataType wanted) {
    return isSameForm(stored, wanted) ? column : null;
  }

  /** The source of the batches owns their memory. */
  @Override
  public void close() {}

  @Override
  public boolean hasNull() {
    return column.hasNulls();
  }

  @Override
  public int numNulls() {
    return column.nullCount();
  }

  @Override
  public boolean isNullAt(int row) {
    return column.isNull(row);
  }

  @Override
  public boolean getBoolean(int row) {
    return getInt(row) != 0;
  }

  @Override
  public byte getByte(int row) {
    return (byte) getInt(row);
  }

  @Override
  public short getShort(int row) {
    return (short) getInt(row);
  }

  @Override
  public int getInt(int row) {
    return ((FixedColumn) column).intAt(row);
  }

  @Override
  public long getLong(int row) {
    if (column instanceof FixedColumn numbers) {
      return numbers.longAt(row) * unit;
    }
    return PaimonValues.get(column, stored, row) instanceof Timestamp time ? time.toMicros() : 0;
  }

  @Override
  public float getFloat(int row) {
    return Float.intBitsToFloat(getInt(row));
  }

  @Override
  public double getDouble(int row) {
    return Double.longBitsToDouble(((FixedColumn) column).longAt(row));
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    if (column.isNull(row)) {
      return null;
    } else if (column instanceof FixedColumn numbers) {
      return Decimal.createUnsafe(numbers.valueAt(row), precision, scale);
    }
    return wideDecimal((BytesColumn) column, row, precision, scale);
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    BytesColumn strings = (BytesColumn) column;
    return strings.isNull(row)
        ? null
        : UTF8String.fromAddress(null, strings.address(row), strings.length(row));
  }

  @Override
  public byte @Nullable [] getBinary(int row) {
    return column.isNull(row) ? null : ((BytesColumn) column).bytesAt(row);
  }

  @Override
  public @Nullable ColumnarArray getArray(int row) {
    ListColumn list = (ListColumn) column;
    int start = list.offset(row);
    return list.isNull(row)
        ? null
        : new ColumnarArray(children[0], start, list.offset(row + 1) - start);
  }

  @Override
  public @Nullable ColumnarMap getMap(int row) {
    ListColumn list = (ListColumn) column;
    int start = list.offset(row);
    return list.isNull(row)
        ? null
        : new ColumnarMap(children[0], children[1], start, list.offset(row + 1) - start);
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return children[ordinal];
  }

  private List<Column> childrenOf(Column parent) {
    return (stored instanceof MapType ? parent.children().get(0) : parent).children();
  }

  /** Most values of a wide decimal fit a long, which spares two objects and an array. */
  private static Decimal wideDecimal(BytesColumn values, int row, int precision, int scale) {
    int highBytes = values.length(row) - Long.BYTES;
    long low = values.word(row, highBytes);
    long high = values.word(row, 0) >> (Long.SIZE - Byte.SIZE * highBytes);
    if (high == low >> 63 && low >= -LARGEST_COMPACT && low <= LARGEST_COMPACT) {
      return Decimal.createUnsafe(low, precision, scale);
    }
    return Decimal.apply(
        new BigDecimal(new BigInteger(values.bytesAt(row)), scale), precision, scale);
  }

  private static boolean isSameForm(DataType one, DataType other) {
    List<DataType> parts = PhysicalType.childTypes(one);
    List<DataType> otherParts = PhysicalType.childTypes(other);
    if (parts.isEmpty()) {
      return one.equalsIgnoreNullable(other);
    }
    boolean same = one.getTypeRoot() == other.getTypeRoot() && parts.size() == otherParts.size();
    for (int i = 0; same && i < parts.size(); i++) {
      same = isSameForm(parts.get(i), otherParts.get(i));
    }
    return same;
  }
}
