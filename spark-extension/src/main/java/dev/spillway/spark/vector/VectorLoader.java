package dev.spillway.spark.vector;

import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.column.StructColumn;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.paimon.types.DataType;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;

/**
 * Appends ranges of one of Spark's vectors to a column. The vectors of Spark's own scans and cache
 * get one loop for each type; any other vector is read a value at a time.
 */
final class VectorLoader {
  // A power of two. Ids that collide only miss.
  private static final int RECENT_IDS = 1024;

  private final SparkValueKind source;
  private final Column column;
  private final ValueLoader values;
  private final VectorLoader[] children;

  VectorLoader(DataType type, Column column) {
    this.source = SparkValueKind.of(type);
    this.column = column;
    this.values = new ValueLoader(type, column);
    List<DataType> childTypes = PhysicalType.childTypes(type);
    this.children = new VectorLoader[childTypes.size()];
    Arrays.setAll(children, i -> new VectorLoader(childTypes.get(i), column.children().get(i)));
  }

  void load(ColumnVector vector, int from, int to) {
    if (from == to) {
      return;
    }
    if (!(vector instanceof WritableColumnVector writable)) {
      loadValues(vector, from, to);
      return;
    }
    switch (source) {
      case INT, LONG, FLOAT, DOUBLE, SMALL_DECIMAL -> loadNumbers(writable, from, to);
      case STRING, BINARY -> loadBytes(writable, from, to);
      case ARRAY, MAP -> loadLists(writable, from, to);
      case STRUCT -> loadStructs(writable, from, to);
      default -> loadValues(vector, from, to);
    }
  }

  private void loadValues(ColumnVector vector, int from, int to) {
    ColumnarArray range = new ColumnarArray(vector, from, to - from);
    for (int i = 0; i < to - from; i++) {
      values.load(range, i);
    }
  }

  private void loadNumbers(WritableColumnVector vector, int from, int to) {
    FixedColumn fixed = (FixedColumn) column;
    int first = fixed.size() - from;
    long target = fixed.appendRows(to - from) - (long) fixed.width() * from;
    // A null's dictionary id is garbage, so values are read in the stretches between nulls.
    int start = from;
    if (vector.hasNull()) {
      for (int row = from; row < to; row++) {
        if (vector.isNullAt(row)) {
          copyNumbers(vector, start, row, target);
          fixed.markNull(first + row);
          start = row + 1;
          if (fixed.width() == Long.BYTES) {
            MemoryUtil.putLong(target + 8L * row, 0);
          } else {
            MemoryUtil.putInt(target + 4L * row, 0);
          }
        }
      }
    }
    copyNumbers(vector, start, to, target);
  }

  private void copyNumbers(WritableColumnVector vector, int from, int to, long target) {
    if (source == SparkValueKind.DOUBLE) {
      for (int row = from; row < to; row++) {
        MemoryUtil.putLong(target + 8L * row, Double.doubleToRawLongBits(vector.getDouble(row)));
      }
    } else if (source == SparkValueKind.FLOAT) {
      for (int row = from; row < to; row++) {
        MemoryUtil.putInt(target + 4L * row, Float.floatToRawIntBits(vector.getFloat(row)));
      }
    } else if (((FixedColumn) column).width() == Long.BYTES) {
      for (int row = from; row < to; row++) {
        MemoryUtil.putLong(target + 8L * row, vector.getLong(row));
      }
    } else {
      for (int row = from; row < to; row++) {
        MemoryUtil.putInt(target + 4L * row, vector.getInt(row));
      }
    }
  }

  private void loadBytes(WritableColumnVector vector, int from, int to) {
    if (vector.hasDictionary() && to - from >= RECENT_IDS / 8) {
      loadDictionaryBytes(vector, from, to);
    } else if (!vector.hasDictionary() && vector.arrayData() instanceof OnHeapColumnVector data) {
      BytesColumn bytes = (BytesColumn) column;
      byte[] all = data.getByteBuffer(0, 0).array();
      for (int row = from; row < to; row++) {
        if (vector.isNullAt(row)) {
          bytes.appendNull();
        } else {
          bytes.appendBytes(all, vector.getArrayOffset(row), vector.getArrayLength(row));
        }
      }
    } else {
      loadValues(vector, from, to);
    }
  }

  /**
   * Spark allocates for each value that it decodes, so a repeated id is copied from its earlier
   * row.
   */
  private void loadDictionaryBytes(WritableColumnVector vector, int from, int to) {
    BytesColumn bytes = (BytesColumn) column;
    WritableColumnVector ids = vector.getDictionaryIds();
    int first = bytes.size() - from;
    // For each id, the last row that had it, plus one.
    int[] recent = new int[RECENT_IDS];
    for (int row = from; row < to; row++) {
      if (vector.isNullAt(row)) {
        bytes.appendNull();
        continue;
      }
      int id = ids.getDictId(row);
      int earlier = recent[id & (RECENT_IDS - 1)] - 1;
      if (earlier >= 0 && ids.getDictId(earlier) == id) {
        bytes.repeat(first + earlier);
      } else {
        byte[] value = vector.getBinary(row);
        bytes.appendBytes(value, 0, value.length);
        recent[id & (RECENT_IDS - 1)] = row + 1;
      }
    }
  }

  /** Elements are loaded in stretches: neighbouring lists usually lie end to end. */
  private void loadLists(WritableColumnVector vector, int from, int to) {
    ListColumn list = (ListColumn) column;
    int end = list.elements().size();
    int stretchFrom = 0;
    int stretchTo = 0;
    for (int row = from; row < to; row++) {
      if (vector.isNullAt(row)) {
        list.appendNull();
        continue;
      }
      int length = vector.getArrayLength(row);
      if (length > 0 && vector.getArrayOffset(row) != stretchTo) {
        loadElements(vector, stretchFrom, stretchTo);
        stretchFrom = vector.getArrayOffset(row);
        stretchTo = stretchFrom;
      }
      stretchTo += length;
      end += length;
      list.appendEnd(end);
    }
    loadElements(vector, stretchFrom, stretchTo);
  }

  private void loadElements(WritableColumnVector list, int from, int to) {
    if (source == SparkValueKind.ARRAY) {
      children[0].load(list.arrayData(), from, to);
    } else {
      children[0].loadFields(list, from, to);
    }
  }

  private void loadStructs(WritableColumnVector vector, int from, int to) {
    int start = from;
    for (int row = from; vector.hasNull() && row < to; row++) {
      if (vector.isNullAt(row)) {
        loadFields(vector, start, row);
        column.appendNull();
        start = row + 1;
      }
    }
    loadFields(vector, start, to);
  }

  private void loadFields(WritableColumnVector parent, int from, int to) {
    for (int i = 0; i < children.length; i++) {
      children[i].load(parent.getChild(i), from, to);
    }
    ((StructColumn) column).appendRows(to - from);
  }
}
