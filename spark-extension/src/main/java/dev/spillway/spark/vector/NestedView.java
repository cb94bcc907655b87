package dev.spillway.spark.vector;

import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;

/**
 * Makes a vector's structs, arrays or maps behave as any other. Spark's own views of them are final
 * classes whose {@code get} turns a null into a zero, and whose {@code copy} fails on a variant.
 * Functions such as {@code to_xml}, and Hive's UDFs, rely on both. Generated code calls this.
 */
public record NestedView(DataType type) implements Serializable {
  public static boolean isNeededFor(DataType type) {
    return type instanceof StructType || type instanceof ArrayType || type instanceof MapType;
  }

  public InternalRow of(InternalRow struct) {
    return new StructView(struct, ((StructType) type).fields());
  }

  public ArrayData of(ArrayData array) {
    return new ArrayView(array, ((ArrayType) type).elementType());
  }

  public MapData of(MapData map) {
    return new ArrayBasedMapData(
        new ArrayView(map.keyArray(), ((MapType) type).keyType()),
        new ArrayView(map.valueArray(), ((MapType) type).valueType()));
  }

  /** For EXPLAIN. */
  @Override
  public String toString() {
    return "NestedView";
  }
}
