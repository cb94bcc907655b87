package dev.spillway.arrow.column;

import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.types.VariantType;

/** How a Paimon type is held in a column: as Paimon's Parquet files hold it. */
public enum PhysicalType {
  /** Four bytes, 0 or 1. */
  BOOLEAN,
  /** Integers to 32 bits, dates, and decimals to precision 9. */
  INT,
  /** BIGINT, decimals to precision 18, and timestamps in millis or micros. */
  LONG,
  FLOAT,
  DOUBLE,
  BYTES,
  /** Big-endian two's complement, of one length for the precision. */
  WIDE_DECIMAL,
  /** Timestamps past precision 6: nanoseconds of the day, then the Julian day. */
  INT96,
  ARRAY,
  MAP,
  /** Also a variant, which is a struct of its value and its metadata. */
  STRUCT;

  public static PhysicalType of(DataType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> BOOLEAN;
      case TINYINT, SMALLINT, INTEGER, DATE -> INT;
      case BIGINT -> LONG;
      case FLOAT -> FLOAT;
      case DOUBLE -> DOUBLE;
      case CHAR, VARCHAR, BINARY, VARBINARY -> BYTES;
      case DECIMAL -> precision(type) <= 9 ? INT : precision(type) <= 18 ? LONG : WIDE_DECIMAL;
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          precision(type) <= 6 ? LONG : INT96;
      case ARRAY -> ARRAY;
      case MAP -> MAP;
      case ROW, VARIANT -> STRUCT;
      case TIME_WITHOUT_TIME_ZONE, MULTISET, GEOMETRY, GEOGRAPHY, BLOB, VECTOR ->
          throw noFormFor(type);
    };
  }

  /**
   * The type whose columns hold this one's values. That is itself, except for the types of other
   * engines that have the form of one of ours: they can be read, and not written.
   */
  public static DataType heldAs(DataType type) {
    boolean nullable = type.isNullable();
    if (type instanceof ArrayType array) {
      return new ArrayType(nullable, heldAs(array.getElementType()));
    } else if (type instanceof MapType || type instanceof MultisetType) {
      MapType map = asMap(type);
      return new MapType(nullable, heldAs(map.getKeyType()), heldAs(map.getValueType()));
    } else if (type instanceof RowType row) {
      return row.copy(
          row.getFields().stream().map(field -> field.newType(heldAs(field.type()))).toList());
    } else if (type.isAnyOf(DataTypeRoot.GEOMETRY, DataTypeRoot.GEOGRAPHY)) {
      return DataTypes.BYTES().copy(nullable);
    }
    return type.is(DataTypeRoot.TIME_WITHOUT_TIME_ZONE) ? DataTypes.INT().copy(nullable) : type;
  }

  /** A map, or a multiset as the map of its elements to their counts. */
  public static MapType asMap(DataType type) {
    return type instanceof MultisetType set
        ? new MapType(set.getElementType(), DataTypes.INT().notNull())
        : (MapType) type;
  }

  /** The types of the column's children. A map has one, the struct of its key and value. */
  public static List<DataType> childTypes(DataType type) {
    if (type instanceof ArrayType array) {
      return List.of(array.getElementType());
    } else if (type instanceof MapType map) {
      return List.of(
          new RowType(
              false,
              List.of(
                  new DataField(0, "key", map.getKeyType().copy(false)),
                  new DataField(1, "value", map.getValueType()))));
    } else if (type instanceof VariantType) {
      return List.of(DataTypes.BYTES().notNull(), DataTypes.BYTES().notNull());
    }
    return type instanceof RowType row ? row.getFieldTypes() : List.of();
  }

  public static Column newColumn(DataType type, BufferAllocator allocator) {
    List<Column> children =
        childTypes(type).stream().map(child -> newColumn(child, allocator)).toList();
    return switch (of(type)) {
      case BOOLEAN, INT, FLOAT -> new FixedColumn(allocator, Integer.BYTES);
      case LONG, DOUBLE -> new FixedColumn(allocator, Long.BYTES);
      case BYTES, WIDE_DECIMAL, INT96 -> new BytesColumn(allocator);
      case ARRAY, MAP -> new ListColumn(allocator, children.get(0));
      case STRUCT -> new StructColumn(allocator, children);
    };
  }

  public static IllegalArgumentException noFormFor(DataType type) {
    return new IllegalArgumentException("No columnar form for " + type);
  }

  public static int precision(DataType type) {
    return DataTypeChecks.getPrecision(type);
  }

  /** Whether columns can hold this type, and all that is nested in it. */
  public static boolean exists(DataType type) {
    try {
      of(type);
    } catch (IllegalArgumentException none) {
      return false;
    }
    return childTypes(type).stream().allMatch(PhysicalType::exists);
  }
}
