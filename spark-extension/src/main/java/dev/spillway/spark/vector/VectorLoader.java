package dev.spillway.spark.vector;

import dev.spillway.arrow.bytes.DecodedValues;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.column.StructColumn;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.paimon.types.DataType;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.jspecify.annotations.Nullable;

/**
 * Appends ranges of one of Spark's vectors to a column. A view of one of ours is copied as it is.
 * The vectors of Spark's own scans and cache get one loop for each type; any other vector is read a
 * value at a time. Once the slice has no more room, the column is left unfinished, for the caller
 * to truncate.
 */
final class VectorLoader {
  private final DataType type;
  private final SparkValueKind source;
  private final Column column;
  private final SliceScratch slice;
  private final ValueLoader values;
  private final VectorLoader[] children;
  private @Nullable DecodedValues decoded;

  VectorLoader(DataType type, Column column, SliceScratch slice) {
    this.type = type;
    this.source = SparkValueKind.of(type);
    this.column = column;
    this.slice = slice;
    this.values = new ValueLoader(type, column);
    List<DataType> childTypes = PhysicalType.childTypes(type);
    this.children = new VectorLoader[childTypes.size()];
    Arrays.setAll(
        children, i -> new VectorLoader(childTypes.get(i), column.children().get(i), slice));
  }

  void load(ColumnVector vector, int from, int to) {
    Column ours = vector instanceof ColumnView view ? view.columnAs(type) : null;
    if (ours != null) {
      if (slice.take(ours.bytes(from, to))) {
        column.append(ours, from, to);
      }
      return;
    }
    for (int start = from; start < to && slice.fits(); start += SliceScratch.ROWS) {
      int end = start + Math.min(to - start, SliceScratch.ROWS);
      // The vector of a column that the file lacks has no room behind its nulls.
      if (vector instanceof WritableColumnVector writable && !writable.isAllNull()) {
        loadWritable(writable, start, end);
      } else {
        loadValues(vector, start, end);
      }
    }
  }

  private void loadWritable(WritableColumnVector vector, int from, int to) {
    switch (source) {
      case BOOLEAN, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, SMALL_DECIMAL ->
          loadNumbers(vector, from, to);
      case STRING, BINARY -> loadBytes(vector, from, to);
      case ARRAY, MAP -> loadLists(vector, from, to);
      case STRUCT -> loadStructs(vector, from, to);
      case WIDE_DECIMAL, TIMESTAMP, VARIANT -> loadValues(vector, from, to);
    }
  }

  private void loadValues(ColumnVector vector, int from, int to) {
    ColumnarArray range = new ColumnarArray(vector, from, to - from);
    for (int i = 0; i < to - from && slice.fits(); i++) {
      values.load(range, i);
      slice.take(column.bytes(column.size() - 1, column.size()));
    }
  }

  private void loadNumbers(WritableColumnVector vector, int from, int to) {
    FixedColumn fixed = (FixedColumn) column;
    int count = to - from;
    if (!slice.take((long) fixed.width() * count)) {
      return;
    }
    // Spark's bulk getters skip the dictionary id of a null, which is garbage.
    switch (source) {
      case BOOLEAN -> fixed.append(vector.getBooleans(from, count), 0, count);
      case BYTE -> fixed.append(vector.getBytes(from, count), 0, count);
      case SHORT -> fixed.append(vector.getShorts(from, count), 0, count);
      case FLOAT -> fixed.append(vector.getFloats(from, count), 0, count);
      case DOUBLE -> fixed.append(vector.getDoubles(from, count), 0, count);
      case INT, LONG, SMALL_DECIMAL -> {
        if (fixed.width() == Long.BYTES) {
          fixed.append(vector.getLongs(from, count), 0, count);
        } else {
          fixed.append(vector.getInts(from, count), 0, count);
        }
      }
      case WIDE_DECIMAL, TIMESTAMP, STRING, BINARY, ARRAY, MAP, STRUCT, VARIANT ->
          throw new IllegalStateException(source + " is no number");
    }
    if (vector.hasNull()) {
      for (int row = from; row < to; row++) {
        if (vector.isNullAt(row)) {
          fixed.markNull(fixed.size() - to + row);
        }
      }
    }
  }

  private void loadBytes(WritableColumnVector vector, int from, int to) {
    if (vector.hasDictionary()) {
      decoded = decoded == null ? new DecodedValues() : decoded;
      loadDecoded(vector, decoded, from, to);
    } else if (vector.arrayData() instanceof OnHeapColumnVector data) {
      loadHeapBytes(vector, data.getByteBuffer(0, 0).array(), from, to);
    } else {
      loadValues(vector, from, to);
    }
  }

  /** Appends no row if the slice has no room for all. */
  private void loadDecoded(WritableColumnVector vector, DecodedValues known, int from, int to) {
    known.use(slice.batch());
    WritableColumnVector ids = vector.getDictionaryIds();
    IntFunction<byte[]> valueOfRow = vector::getBinary;
    boolean hasNulls = vector.hasNull();
    boolean fits = slice.take((long) Integer.BYTES * (to - from));
    for (int i = 0; i < to - from && fits; i++) {
      slice.nulls[i] = hasNulls && vector.isNullAt(from + i);
      // A null's dictionary id is garbage.
      if (!slice.nulls[i]) {
        int value = known.find(ids.getDictId(from + i), from + i, valueOfRow);
        slice.starts[i] = known.start(value);
        slice.lengths[i] = known.length(value);
        fits = slice.take(slice.lengths[i]);
      }
    }
    if (fits) {
      ((BytesColumn) column)
          .append(known.bytes(), slice.starts, slice.lengths, slice.nulls, 0, to - from);
    }
    known.trim();
  }

  private void loadHeapBytes(WritableColumnVector vector, byte[] all, int from, int to) {
    long bytes = 0;
    for (int i = 0; i < to - from; i++) {
      boolean isNull = vector.isNullAt(from + i);
      slice.nulls[i] = isNull;
      slice.starts[i] = isNull ? 0 : vector.getArrayOffset(from + i);
      slice.lengths[i] = isNull ? 0 : vector.getArrayLength(from + i);
      bytes += (long) Integer.BYTES + slice.lengths[i];
    }
    if (slice.take(bytes)) {
      ((BytesColumn) column).append(all, slice.starts, slice.lengths, slice.nulls, 0, to - from);
    }
  }

  /** Elements are loaded in stretches: neighbouring lists usually lie end to end. */
  private void loadLists(WritableColumnVector vector, int from, int to) {
    ListColumn list = (ListColumn) column;
    int end = list.elements().size();
    int stretchFrom = 0;
    int stretchTo = 0;
    slice.take((long) Integer.BYTES * (to - from));
    for (int row = from; row < to && slice.fits(); row++) {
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
        if (!slice.take(values.nullBytes())) {
          return;
        }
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
