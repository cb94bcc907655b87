package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.columnar.BooleanColumnVector;
import org.apache.paimon.data.columnar.ByteColumnVector;
import org.apache.paimon.data.columnar.BytesColumnVector;
import org.apache.paimon.data.columnar.ColumnVector;
import org.apache.paimon.data.columnar.DecimalColumnVector;
import org.apache.paimon.data.columnar.DoubleColumnVector;
import org.apache.paimon.data.columnar.FloatColumnVector;
import org.apache.paimon.data.columnar.IntColumnVector;
import org.apache.paimon.data.columnar.LongColumnVector;
import org.apache.paimon.data.columnar.ShortColumnVector;
import org.apache.paimon.data.columnar.TimestampColumnVector;
import org.apache.paimon.data.columnar.heap.AbstractHeapVector;
import org.apache.paimon.data.columnar.heap.HeapBytesVector;
import org.apache.paimon.data.columnar.heap.HeapDoubleVector;
import org.apache.paimon.data.columnar.heap.HeapIntVector;
import org.apache.paimon.data.columnar.heap.HeapLongVector;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DecimalType;
import org.jspecify.annotations.Nullable;

/** Copies ranges of Paimon's flat vectors into a column, with one loop for each type. */
final class VectorCopier {
  private final DataType type;
  private final Column target;
  private @Nullable DictionaryStrings strings;
  private long[] numbers = new long[0];

  private VectorCopier(DataType type, Column target) {
    this.type = type;
    this.target = target;
  }

  /** Null unless Paimon's vectors of this type are flat. */
  static @Nullable VectorCopier of(DataType type, Column target) {
    return switch (PhysicalType.of(type)) {
      case BOOLEAN, INT, LONG, FLOAT, DOUBLE, BYTES -> new VectorCopier(type, target);
      case WIDE_DECIMAL, INT96, ARRAY, MAP, STRUCT -> null;
    };
  }

  /**
   * Prepares a range for {@link #copy}, and returns its end. That is earlier than {@code to} where
   * strings take more than {@code maxBytes}.
   */
  int prepare(ColumnVector vector, int from, int to, long maxBytes) {
    if (vector instanceof HeapBytesVector heap && heap.hasDictionary()) {
      strings = strings == null ? new DictionaryStrings() : strings;
      return strings.decode(heap, from, to, maxBytes);
    } else if (vector instanceof HeapBytesVector heap) {
      int end = from;
      for (long bytes = 0; end < to && bytes < maxBytes; end++) {
        bytes += heap.isNullAt(end) ? 0 : heap.length[end];
      }
      return end;
    }
    return to;
  }

  void copy(ColumnVector vector, int from, int to) {
    if (strings != null && vector instanceof HeapBytesVector heap && heap.hasDictionary()) {
      strings.copy(from, to, (BytesColumn) target);
      return;
    }
    // Nothing may be asked of a null: a column that a file lacks has no typed vector at all.
    for (int row = from; row < to; row++) {
      int start = row;
      row = nextNull(vector, row, to);
      if (start < row && target instanceof FixedColumn fixed) {
        copyNumbers(vector, start, row, fixed);
      } else if (start < row) {
        copyBytes((BytesColumnVector) vector, start, row, (BytesColumn) target);
      }
      if (row < to) {
        target.appendNull();
      }
    }
  }

  /** Heap vectors have a loop of their own: a call site that meets every class is not inlined. */
  private static int nextNull(ColumnVector vector, int from, int to) {
    int row = from;
    if (vector instanceof AbstractHeapVector heap) {
      while (row < to && !heap.isNullAt(row)) {
        row++;
      }
    } else {
      while (row < to && !vector.isNullAt(row)) {
        row++;
      }
    }
    return row;
  }

  private static void copyBytes(BytesColumnVector vector, int from, int to, BytesColumn target) {
    if (vector instanceof HeapBytesVector heap) {
      target.append(heap.buffer, heap.start, heap.length, null, from, to);
      return;
    }
    for (int row = from; row < to; row++) {
      BytesColumnVector.Bytes value = vector.getBytes(row);
      target.appendBytes(value.data, value.offset, value.len);
    }
  }

  private void copyNumbers(ColumnVector vector, int from, int to, FixedColumn fixed) {
    if (vector instanceof HeapIntVector heap && !heap.hasDictionary()) {
      fixed.append(heap.vector, from, to);
    } else if (vector instanceof HeapLongVector heap && !heap.hasDictionary()) {
      fixed.append(heap.vector, from, to);
    } else if (vector instanceof HeapDoubleVector heap && !heap.hasDictionary()) {
      fixed.append(heap.vector, from, to);
    } else {
      if (numbers.length < to) {
        numbers = new long[Math.max(to, 2 * numbers.length)];
      }
      decode(vector, from, to);
      fixed.append(numbers, from, to);
    }
  }

  private void decode(ColumnVector vector, int from, int to) {
    switch (type.getTypeRoot()) {
      case BOOLEAN -> {
        for (int row = from; row < to; row++) {
          numbers[row] = ((BooleanColumnVector) vector).getBoolean(row) ? 1 : 0;
        }
      }
      case TINYINT -> {
        for (int row = from; row < to; row++) {
          numbers[row] = ((ByteColumnVector) vector).getByte(row);
        }
      }
      case SMALLINT -> {
        for (int row = from; row < to; row++) {
          numbers[row] = ((ShortColumnVector) vector).getShort(row);
        }
      }
      case BIGINT -> {
        for (int row = from; row < to; row++) {
          numbers[row] = ((LongColumnVector) vector).getLong(row);
        }
      }
      case FLOAT -> {
        for (int row = from; row < to; row++) {
          numbers[row] = Float.floatToRawIntBits(((FloatColumnVector) vector).getFloat(row));
        }
      }
      case DOUBLE -> {
        for (int row = from; row < to; row++) {
          numbers[row] = Double.doubleToRawLongBits(((DoubleColumnVector) vector).getDouble(row));
        }
      }
      case DECIMAL -> decodeDecimals((DecimalColumnVector) vector, (DecimalType) type, from, to);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          decodeTimestamps((TimestampColumnVector) vector, PhysicalType.precision(type), from, to);
      case INTEGER, DATE -> {
        for (int row = from; row < to; row++) {
          numbers[row] = ((IntColumnVector) vector).getInt(row);
        }
      }
      case CHAR,
          VARCHAR,
          BINARY,
          VARBINARY,
          ARRAY,
          MAP,
          ROW,
          VARIANT,
          TIME_WITHOUT_TIME_ZONE,
          MULTISET,
          GEOMETRY,
          GEOGRAPHY,
          BLOB,
          VECTOR ->
          throw new IllegalStateException(type + " is no number");
    }
  }

  private void decodeDecimals(DecimalColumnVector vector, DecimalType decimal, int from, int to) {
    int precision = decimal.getPrecision();
    int scale = decimal.getScale();
    for (int row = from; row < to; row++) {
      numbers[row] = vector.getDecimal(row, precision, scale).toUnscaledLong();
    }
  }

  private void decodeTimestamps(TimestampColumnVector vector, int precision, int from, int to) {
    for (int row = from; row < to; row++) {
      Timestamp time = vector.getTimestamp(row, precision);
      numbers[row] = precision <= 3 ? time.getMillisecond() : time.toMicros();
    }
  }
}
