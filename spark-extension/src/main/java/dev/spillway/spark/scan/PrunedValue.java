package dev.spillway.spark.scan;

import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Leaves a nested value with the fields that a query asked for. Generated code calls this. */
public record PrunedValue(DataType whole, DataType wanted) implements Serializable {
  public Object of(Object value) {
    return pruned(value, whole, wanted);
  }

  /** For EXPLAIN. */
  @Override
  public String toString() {
    return "PrunedValue";
  }

  private static Object pruned(Object value, DataType whole, DataType wanted) {
    if (whole instanceof StructType all && wanted instanceof StructType some) {
      @Nullable Object[] fields = new Object[some.size()];
      for (int i = 0; i < fields.length; i++) {
        StructField field = some.apply(i);
        int index = all.fieldIndex(field.name());
        fields[i] = at((InternalRow) value, index, all.apply(index).dataType(), field.dataType());
      }
      return new GenericInternalRow(fields);
    } else if (whole instanceof ArrayType all && wanted instanceof ArrayType some) {
      return elements((ArrayData) value, all.elementType(), some.elementType());
    } else if (whole instanceof MapType all && wanted instanceof MapType some) {
      MapData map = (MapData) value;
      return new ArrayBasedMapData(
          elements(map.keyArray(), all.keyType(), some.keyType()),
          elements(map.valueArray(), all.valueType(), some.valueType()));
    }
    return value;
  }

  private static ArrayData elements(ArrayData array, DataType whole, DataType wanted) {
    @Nullable Object[] elements = new Object[array.numElements()];
    for (int i = 0; i < elements.length; i++) {
      elements[i] = at(array, i, whole, wanted);
    }
    return new GenericArrayData(elements);
  }

  private static @Nullable Object at(
      SpecializedGetters values, int index, DataType whole, DataType wanted) {
    return values.isNullAt(index) ? null : pruned(values.get(index, whole), whole, wanted);
  }
}
