package dev.spillway.spark.vector;

import dev.spillway.arrow.column.PhysicalType;
import org.apache.paimon.types.DataType;

/** How Spark holds the values of a Paimon type. */
enum SparkValueKind {
  BOOLEAN,
  BYTE,
  SHORT,
  INT,
  /** Also a timestamp that the table keeps in microseconds, as Spark does. */
  LONG,
  FLOAT,
  DOUBLE,
  SMALL_DECIMAL,
  WIDE_DECIMAL,
  /** Microseconds, which the table keeps in another unit. */
  TIMESTAMP,
  STRING,
  BINARY,
  ARRAY,
  MAP,
  STRUCT,
  VARIANT;

  static SparkValueKind of(DataType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> BOOLEAN;
      case TINYINT -> BYTE;
      case SMALLINT -> SHORT;
      case INTEGER, DATE -> INT;
      case BIGINT -> LONG;
      case FLOAT -> FLOAT;
      case DOUBLE -> DOUBLE;
      case DECIMAL ->
          PhysicalType.of(type) == PhysicalType.WIDE_DECIMAL ? WIDE_DECIMAL : SMALL_DECIMAL;
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          PhysicalType.precision(type) > 3 && PhysicalType.of(type) == PhysicalType.LONG
              ? LONG
              : TIMESTAMP;
      case CHAR, VARCHAR -> STRING;
      case BINARY, VARBINARY -> BINARY;
      case ARRAY -> ARRAY;
      case MAP -> MAP;
      case ROW -> STRUCT;
      case VARIANT -> VARIANT;
      case TIME_WITHOUT_TIME_ZONE, MULTISET, GEOMETRY, GEOGRAPHY, BLOB, VECTOR ->
          throw PhysicalType.noFormFor(type);
    };
  }
}
