package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import java.util.List;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.shade.org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.paimon.shade.org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.paimon.shade.org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.paimon.shade.org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.paimon.shade.org.apache.parquet.schema.PrimitiveType;
import org.apache.paimon.shade.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;

/** Which stored values the decoder can give as they are. */
final class StoredForms {
  private static final List<DataTypeRoot> INTEGERS =
      List.of(
          DataTypeRoot.TINYINT, DataTypeRoot.SMALLINT, DataTypeRoot.INTEGER, DataTypeRoot.BIGINT);

  private StoredForms() {}

  /** Whether a cast between these flat types leaves each number or string as it is. */
  static boolean keepsValues(DataType from, DataType to) {
    if (from.equalsIgnoreNullable(to)) {
      return true;
    } else if (from instanceof DecimalType narrow && to instanceof DecimalType wide) {
      return narrow.getScale() == wide.getScale()
          && narrow.getPrecision() <= wide.getPrecision()
          && PhysicalType.of(wide) != PhysicalType.WIDE_DECIMAL;
    } else if (from.is(DataTypeRoot.VARCHAR) && to.is(DataTypeRoot.VARCHAR)) {
      // Paimon cuts a value that is longer than its new type, even if its old one was shorter.
      return DataTypeChecks.getLength(to) == Integer.MAX_VALUE;
    }
    int rank = INTEGERS.indexOf(from.getTypeRoot());
    return rank >= 0 && rank < INTEGERS.indexOf(to.getTypeRoot());
  }

  /** Whether the file has this type's values as our columns do. */
  static boolean isStoredAsHeld(DataType type, PrimitiveType stored) {
    PrimitiveTypeName name = stored.getPrimitiveTypeName();
    boolean isFixed = name == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
    return meansTheSame(type, stored)
        && switch (PhysicalType.of(type)) {
          case BOOLEAN -> name == PrimitiveTypeName.BOOLEAN;
          case INT -> name == PrimitiveTypeName.INT32;
          case LONG -> name == PrimitiveTypeName.INT64;
          case FLOAT -> name == PrimitiveTypeName.FLOAT;
          case DOUBLE -> name == PrimitiveTypeName.DOUBLE;
          case BYTES -> name == PrimitiveTypeName.BINARY || isFixed;
          case WIDE_DECIMAL ->
              isFixed && stored.getTypeLength() == PaimonValues.wideDecimalLength(type);
          case INT96 -> name == PrimitiveTypeName.INT96;
          case ARRAY, MAP, STRUCT -> false;
        };
  }

  private static boolean meansTheSame(DataType type, PrimitiveType stored) {
    LogicalTypeAnnotation meaning = stored.getLogicalTypeAnnotation();
    if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
      return type instanceof DecimalType wanted && wanted.getScale() == decimal.getScale();
    } else if (meaning instanceof TimestampLogicalTypeAnnotation time) {
      return type.is(DataTypeFamily.TIMESTAMP)
          && time.getUnit()
              == (PhysicalType.precision(type) <= 3 ? TimeUnit.MILLIS : TimeUnit.MICROS);
    }
    return !(type instanceof DecimalType) && !ParquetSchemaConverter.isUnsignedInt(stored);
  }
}
