package dev.spillway.arrow.column;

import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;
import org.jspecify.annotations.Nullable;

/**
 * Moves single values between columns and Paimon's objects, for the few places that need Paimon's
 * own code: merge functions, bucket functions, default values and key bounds.
 */
public final class PaimonValues {
  private static final int INT96_BYTES = 12;
  private static final long JULIAN_EPOCH_DAY = 2_440_588;
  private static final long MILLIS_PER_DAY = 86_400_000;
  private static final long NANOS_PER_MILLI = 1_000_000;

  private PaimonValues() {}

  /** A copy of one value, which outlives the column. */
  public static @Nullable Object get(Column column, DataType type, int row) {
    if (column.isNull(row)) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> number(column, row) != 0;
      case TINYINT -> (byte) number(column, row);
      case SMALLINT -> (short) number(column, row);
      case INTEGER, DATE -> (int) number(column, row);
      case BIGINT -> number(column, row);
      case FLOAT -> Float.intBitsToFloat((int) number(column, row));
      case DOUBLE -> Double.longBitsToDouble(number(column, row));
      case CHAR, VARCHAR -> BinaryString.fromBytes(((BytesColumn) column).bytesAt(row));
      case BINARY, VARBINARY -> ((BytesColumn) column).bytesAt(row);
      case DECIMAL -> decimal(column, type, row);
      case ARRAY -> {
        ListColumn list = (ListColumn) column;
        yield array(list, row, list.elements(), PhysicalType.childTypes(type).get(0));
      }
      case MAP -> {
        ListColumn list = (ListColumn) column;
        List<Column> entry = list.elements().children();
        yield new Entries(
            array(list, row, entry.get(0), ((MapType) type).getKeyType()),
            array(list, row, entry.get(1), ((MapType) type).getValueType()));
      }
      case ROW -> row(column.children(), (RowType) type, row);
      case VARIANT ->
          new GenericVariant(
              ((BytesColumn) column.children().get(0)).bytesAt(row),
              ((BytesColumn) column.children().get(1)).bytesAt(row));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          timestamp(column, type, row);
      case TIME_WITHOUT_TIME_ZONE, MULTISET, GEOMETRY, GEOGRAPHY, BLOB, VECTOR ->
          throw PhysicalType.noFormFor(type);
    };
  }

  /** A copy of one row of the first columns, as many as the type has fields. */
  public static GenericRow row(List<Column> columns, RowType type, int row) {
    GenericRow values = new GenericRow(type.getFieldCount());
    for (int i = 0; i < values.getFieldCount(); i++) {
      values.setField(i, get(columns.get(i), type.getTypeAt(i), row));
    }
    return values;
  }

  public static void appendRow(List<Column> columns, RowType type, InternalRow row) {
    for (int i = 0; i < type.getFieldCount(); i++) {
      DataType field = type.getTypeAt(i);
      append(columns.get(i), field, row.isNullAt(i) ? null : InternalRowUtils.get(row, i, field));
    }
  }

  public static void append(Column column, DataType type, @Nullable Object value) {
    if (value == null) {
      column.appendNull();
      return;
    }
    switch (type.getTypeRoot()) {
      case BOOLEAN -> ((FixedColumn) column).appendInt((Boolean) value ? 1 : 0);
      case TINYINT, SMALLINT, INTEGER, DATE, BIGINT ->
          ((FixedColumn) column).appendValue(((Number) value).longValue());
      case FLOAT -> ((FixedColumn) column).appendInt(Float.floatToRawIntBits((Float) value));
      case DOUBLE -> ((FixedColumn) column).appendLong(Double.doubleToRawLongBits((Double) value));
      case CHAR, VARCHAR -> appendBytes(column, ((BinaryString) value).toBytes());
      case BINARY, VARBINARY -> appendBytes(column, (byte[]) value);
      case DECIMAL -> {
        if (column instanceof FixedColumn fixed) {
          fixed.appendValue(((Decimal) value).toUnscaledLong());
        } else {
          appendUnscaled(
              (BytesColumn) column, wideDecimalLength(type), ((Decimal) value).toUnscaledBytes());
        }
      }
      case ARRAY -> {
        ListColumn list = (ListColumn) column;
        appendElements(
            list.elements(), PhysicalType.childTypes(type).get(0), (InternalArray) value);
        list.appendEnd(list.elements().size());
      }
      case MAP -> appendMap((ListColumn) column, (MapType) type, (InternalMap) value);
      case ROW -> {
        appendRow(column.children(), (RowType) type, (InternalRow) value);
        ((StructColumn) column).appendRows(1);
      }
      case VARIANT -> {
        appendBytes(column.children().get(0), ((Variant) value).value());
        appendBytes(column.children().get(1), ((Variant) value).metadata());
        ((StructColumn) column).appendRows(1);
      }
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          appendTimestamp(column, type, (Timestamp) value);
      case TIME_WITHOUT_TIME_ZONE, MULTISET, GEOMETRY, GEOGRAPHY, BLOB, VECTOR ->
          throw PhysicalType.noFormFor(type);
    }
  }

  public static int wideDecimalLength(DataType type) {
    return ParquetSchemaConverter.computeMinBytesForDecimalPrecision(PhysicalType.precision(type));
  }

  /** Appends a wide decimal, given as its shortest two's complement. */
  public static void appendUnscaled(BytesColumn column, int length, byte[] unscaled) {
    int padding = length - unscaled.length;
    if (padding < 0) {
      throw new ArithmeticException(
          "The decimal " + new BigInteger(unscaled) + " exceeds its column's precision");
    }
    long target = column.appendValue(length);
    for (int i = 0; i < length; i++) {
      MemoryUtil.putByte(
          target + i, i < padding ? (byte) (unscaled[0] >> 7) : unscaled[i - padding]);
    }
  }

  public static void appendTimestamp(Column column, DataType type, Timestamp value) {
    long millis = value.getMillisecond();
    if (column instanceof FixedColumn fixed) {
      fixed.appendLong(PhysicalType.precision(type) <= 3 ? millis : value.toMicros());
      return;
    }
    // Division toward zero, as in stock's files: before 1970 the nanoseconds are negative.
    long target = ((BytesColumn) column).appendValue(INT96_BYTES);
    MemoryUtil.putLong(
        target, millis % MILLIS_PER_DAY * NANOS_PER_MILLI + value.getNanoOfMillisecond());
    MemoryUtil.putInt(target + Long.BYTES, (int) (millis / MILLIS_PER_DAY + JULIAN_EPOCH_DAY));
  }

  private static Timestamp timestamp(Column column, DataType type, int row) {
    if (column instanceof BytesColumn bytes) {
      Objects.checkFromIndexSize(0, INT96_BYTES, bytes.length(row));
      long nanos = MemoryUtil.getLong(bytes.address(row));
      long days = MemoryUtil.getInt(bytes.address(row) + Long.BYTES) - JULIAN_EPOCH_DAY;
      return Timestamp.fromEpochMillis(
          days * MILLIS_PER_DAY + Math.floorDiv(nanos, NANOS_PER_MILLI),
          (int) Math.floorMod(nanos, NANOS_PER_MILLI));
    }
    long value = number(column, row);
    return PhysicalType.precision(type) <= 3
        ? Timestamp.fromEpochMillis(value)
        : Timestamp.fromMicros(value);
  }

  private static Decimal decimal(Column column, DataType type, int row) {
    int scale = DataTypeChecks.getScale(type);
    return column instanceof BytesColumn bytes
        ? Decimal.fromUnscaledBytes(bytes.bytesAt(row), PhysicalType.precision(type), scale)
        : Decimal.fromUnscaledLong(number(column, row), PhysicalType.precision(type), scale);
  }

  private static long number(Column column, int row) {
    return ((FixedColumn) column).valueAt(row);
  }

  private static InternalArray array(ListColumn list, int row, Column elements, DataType type) {
    int first = list.offset(row);
    @Nullable Object[] values = new Object[list.offset(row + 1) - first];
    for (int i = 0; i < values.length; i++) {
      values[i] = get(elements, type, first + i);
    }
    return new GenericArray(values);
  }

  private static void appendBytes(Column column, byte[] value) {
    ((BytesColumn) column).appendBytes(value, 0, value.length);
  }

  private static void appendMap(ListColumn list, MapType type, InternalMap map) {
    StructColumn entries = (StructColumn) list.elements();
    appendElements(entries.children().get(0), type.getKeyType(), map.keyArray());
    appendElements(entries.children().get(1), type.getValueType(), map.valueArray());
    entries.appendRows(map.size());
    list.appendEnd(entries.size());
  }

  private static void appendElements(Column column, DataType type, InternalArray array) {
    for (int i = 0; i < array.size(); i++) {
      append(column, type, array.isNullAt(i) ? null : InternalRowUtils.get(array, i, type));
    }
  }

  /** Unlike Paimon's generic map, this keeps the entries' order, repeated keys and binary keys. */
  private record Entries(InternalArray keyArray, InternalArray valueArray) implements InternalMap {
    @Override
    public int size() {
      return keyArray.size();
    }
  }
}
