package dev.spillway.spark.vector;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import java.math.BigInteger;
import java.util.List;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Shows columns to Spark. They are copied to Spark's own vectors on the heap, so that a thread that
 * outlives the task, such as a script's feeder, never reads freed memory.
 */
public final class SparkBatches {
  private static final int FIRST_CAPACITY = 1024;
  private static final long MICROS_PER_MILLI = 1000;

  private final List<DataType> types;
  private final OnHeapColumnVector[] vectors;
  private final ColumnarBatch batch;
  private int[] ints = new int[0];
  private long[] longs = new long[0];
  private byte[] bytes = new byte[0];

  public SparkBatches(RowType type) {
    this.types = type.getFieldTypes();
    this.vectors =
        OnHeapColumnVector.allocateColumns(
            FIRST_CAPACITY,
            CharVarcharUtils.replaceCharVarcharWithStringInSchema(
                SparkTypeUtils.fromPaimonRowType(type)));
    this.batch = new ColumnarBatch(vectors);
  }

  /** The first columns, as many as the type has fields. The result is reused by the next call. */
  public ColumnarBatch of(Batch columns) {
    for (int i = 0; i < vectors.length; i++) {
      vectors[i].reset();
      fill(vectors[i], types.get(i), columns.column(i));
    }
    batch.setNumRows(columns.rows());
    return batch;
  }

  private void fill(WritableColumnVector target, DataType type, Column column) {
    int rows = column.size();
    target.reserve(rows);
    if (rows == 0) {
      return;
    }
    if (column instanceof FixedColumn fixed) {
      fillNumbers(target, type, fixed);
    } else if (column instanceof BytesColumn values
        && PhysicalType.of(type) == PhysicalType.INT96) {
      for (int row = 0; row < rows; row++) {
        target.putLong(
            row,
            PaimonValues.get(values, type, row) instanceof Timestamp time ? time.toMicros() : 0);
      }
    } else if (column instanceof BytesColumn values) {
      fillBytes(target, values);
    } else if (column instanceof ListColumn list) {
      for (int row = 0; row < rows; row++) {
        target.putArray(row, list.offset(row), list.offset(row + 1) - list.offset(row));
      }
      // Spark's map has the keys and the values as its own children.
      boolean isMap = type instanceof MapType;
      fillChildren(
          target,
          isMap ? PhysicalType.childTypes(type).get(0) : type,
          isMap ? list.elements() : list);
    } else {
      fillChildren(target, type, column);
    }
    for (int row = column.nextNull(0, rows); row < rows; row = column.nextNull(row + 1, rows)) {
      target.putNull(row);
    }
  }

  private void fillChildren(WritableColumnVector target, DataType type, Column column) {
    List<DataType> childTypes = PhysicalType.childTypes(type);
    for (int i = 0; i < childTypes.size(); i++) {
      fill(target.getChild(i), childTypes.get(i), column.children().get(i));
    }
  }

  private void fillNumbers(WritableColumnVector target, DataType type, FixedColumn column) {
    int rows = column.size();
    if (ints.length < rows) {
      ints = new int[rows];
      longs = new long[rows];
    }
    if (column.width() == Long.BYTES) {
      column.copyTo(0, rows, longs, 0);
      fillLongs(target, type, rows);
    } else {
      column.copyTo(0, rows, ints, 0);
      fillInts(target, type, rows);
    }
    if (type instanceof DecimalType decimal) {
      // Paimon lets a sum outgrow its precision. Spark makes that a null, but only in a row.
      long limit = BigInteger.TEN.pow(decimal.getPrecision()).longValueExact();
      for (int row = 0; row < rows; row++) {
        long value = column.valueAt(row);
        if ((value >= limit || value <= -limit) && !column.isNull(row)) {
          target.putNull(row);
        }
      }
    }
  }

  private void fillInts(WritableColumnVector target, DataType type, int rows) {
    switch (type.getTypeRoot()) {
      case BOOLEAN, TINYINT -> {
        for (int row = 0; row < rows; row++) {
          target.putByte(row, (byte) ints[row]);
        }
      }
      case SMALLINT -> {
        for (int row = 0; row < rows; row++) {
          target.putShort(row, (short) ints[row]);
        }
      }
      case FLOAT -> {
        for (int row = 0; row < rows; row++) {
          target.putFloat(row, Float.intBitsToFloat(ints[row]));
        }
      }
      default -> target.putInts(0, rows, ints, 0);
    }
  }

  private void fillLongs(WritableColumnVector target, DataType type, int rows) {
    if (type.is(DataTypeRoot.DOUBLE)) {
      for (int row = 0; row < rows; row++) {
        target.putDouble(row, Double.longBitsToDouble(longs[row]));
      }
      return;
    }
    if (type.is(DataTypeFamily.TIMESTAMP) && PhysicalType.precision(type) <= 3) {
      for (int row = 0; row < rows; row++) {
        longs[row] *= MICROS_PER_MILLI;
      }
    }
    target.putLongs(0, rows, longs, 0);
  }

  private void fillBytes(WritableColumnVector target, BytesColumn column) {
    int rows = column.size();
    int length = column.offset(rows);
    if (bytes.length < length) {
      bytes = new byte[length + length / 8];
    }
    column.copyTo(0, rows, bytes, 0);
    target.arrayData().appendBytes(length, bytes, 0);
    for (int row = 0, start = 0; row < rows; row++) {
      int end = column.offset(row + 1);
      target.putArray(row, start, end - start);
      start = end;
    }
  }
}
