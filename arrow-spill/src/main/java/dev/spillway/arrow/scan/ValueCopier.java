package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.column.StructColumn;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.DataGetters;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.types.DataType;
import org.apache.paimon.utils.InternalRowUtils;

/** Copies values into a column from Paimon's rows and arrays, one at a time. */
final class ValueCopier {
  private final DataType type;
  private final Column column;
  private final ValueCopier[] children;

  ValueCopier(DataType type, Column column) {
    this.type = type;
    this.column = column;
    List<DataType> types = PhysicalType.childTypes(type);
    this.children = new ValueCopier[types.size()];
    Arrays.setAll(children, i -> new ValueCopier(types.get(i), column.children().get(i)));
  }

  void copy(DataGetters source, int position) {
    if (source.isNullAt(position)) {
      column.appendNull();
      return;
    }
    switch (type.getTypeRoot()) {
      case INTEGER, DATE -> ((FixedColumn) column).appendInt(source.getInt(position));
      case BIGINT -> ((FixedColumn) column).appendLong(source.getLong(position));
      case DOUBLE ->
          ((FixedColumn) column).appendLong(Double.doubleToRawLongBits(source.getDouble(position)));
      case CHAR, VARCHAR -> copyString(source.getString(position));
      case ARRAY -> {
        children[0].copyAll(source.getArray(position));
        endList();
      }
      case MAP -> {
        InternalMap map = source.getMap(position);
        children[0].children[0].copyAll(map.keyArray());
        children[0].children[1].copyAll(map.valueArray());
        ((StructColumn) children[0].column).appendRows(map.size());
        endList();
      }
      case ROW -> {
        InternalRow fields = source.getRow(position, children.length);
        for (int i = 0; i < children.length; i++) {
          children[i].copy(fields, i);
        }
        ((StructColumn) column).appendRows(1);
      }
      case BOOLEAN,
          TINYINT,
          SMALLINT,
          FLOAT,
          DECIMAL,
          BINARY,
          VARBINARY,
          VARIANT,
          TIMESTAMP_WITHOUT_TIME_ZONE,
          TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          PaimonValues.append(column, type, InternalRowUtils.get(source, position, type));
      case TIME_WITHOUT_TIME_ZONE, MULTISET, GEOMETRY, GEOGRAPHY, BLOB, VECTOR ->
          throw PhysicalType.noFormFor(type);
    }
  }

  private void copyAll(InternalArray elements) {
    for (int i = 0; i < elements.size(); i++) {
      copy(elements, i);
    }
  }

  private void endList() {
    ListColumn list = (ListColumn) column;
    list.appendEnd(list.elements().size());
  }

  private void copyString(BinaryString text) {
    MemorySegment[] segments = text.getSegments();
    if (segments.length == 1 && !segments[0].isOffHeap()) {
      ((BytesColumn) column)
          .appendBytes(segments[0].getArray(), text.getOffset(), text.getSizeInBytes());
    } else {
      ((BytesColumn) column).appendBytes(text.toBytes(), 0, text.getSizeInBytes());
    }
  }
}
