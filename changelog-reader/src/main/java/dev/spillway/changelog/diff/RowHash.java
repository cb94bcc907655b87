package dev.spillway.changelog.diff;

import java.util.Arrays;
import java.util.function.Function;
import org.apache.paimon.data.DataGetters;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.MurmurHashUtils;

/** A hash under which the rows that {@link RowEquality} takes for the same agree. */
final class RowHash {
  /** Hashes one column or element. */
  interface Hash {
    int of(DataGetters values, int i);
  }

  private final Hash[] columns;

  RowHash(RowType type) {
    this(type, RowHash::nullable);
  }

  private RowHash(RowType type, Function<DataType, Hash> hashes) {
    this.columns = type.getFieldTypes().stream().map(hashes).toArray(Hash[]::new);
  }

  /** Leaves floating-point columns out, since the order of keys has its own idea of equal ones. */
  static RowHash ofKeys(RowType type) {
    return new RowHash(
        type,
        column -> column.is(DataTypeFamily.APPROXIMATE_NUMERIC) ? (row, i) -> 0 : nullable(column));
  }

  int of(InternalRow row) {
    int hash = 0;
    for (int i = 0; i < columns.length; i++) {
      hash = combine(hash, columns[i].of(row, i));
    }
    return hash;
  }

  static int combine(int hash, int value) {
    return MurmurHashUtils.fmix(31 * hash + value);
  }

  static Hash nullable(DataType type) {
    Hash values = values(type);
    return (a, i) -> a.isNullAt(i) ? -1 : values.of(a, i);
  }

  private static Hash values(DataType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> (a, i) -> Boolean.hashCode(a.getBoolean(i));
      case TINYINT -> DataGetters::getByte;
      case SMALLINT -> DataGetters::getShort;
      case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> DataGetters::getInt;
      case BIGINT -> (a, i) -> mix(a.getLong(i));
      case FLOAT -> (a, i) -> Float.hashCode(a.getFloat(i));
      case DOUBLE -> (a, i) -> mix(Double.doubleToLongBits(a.getDouble(i)));
      case CHAR, VARCHAR -> (a, i) -> a.getString(i).hashCode();
      case BINARY, VARBINARY, GEOMETRY, GEOGRAPHY -> (a, i) -> Arrays.hashCode(a.getBinary(i));
      case DECIMAL -> decimals((DecimalType) type);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          timestamps(DataTypeChecks.getPrecision(type));
      case VARIANT -> (a, i) -> Arrays.hashCode(a.getVariant(i).value());
      case ARRAY -> arrays(nullable(((ArrayType) type).getElementType()));
      case MAP -> maps(((MapType) type).getKeyType(), ((MapType) type).getValueType());
      case MULTISET -> maps(((MultisetType) type).getElementType(), DataTypes.INT());
      case ROW -> rows((RowType) type);
      case BLOB, VECTOR -> throw new IllegalStateException(type + " is refused before any read");
    };
  }

  private static int mix(long value) {
    return combine((int) (value >>> 32) * 0x9E3779B9, (int) value);
  }

  private static Hash decimals(DecimalType type) {
    int precision = type.getPrecision();
    int scale = type.getScale();
    return (a, i) -> a.getDecimal(i, precision, scale).hashCode();
  }

  private static Hash timestamps(int precision) {
    return (a, i) -> a.getTimestamp(i, precision).hashCode();
  }

  private static Hash rows(RowType type) {
    RowHash fields = new RowHash(type);
    int arity = type.getFieldCount();
    return (a, i) -> fields.of(a.getRow(i, arity));
  }

  private static Hash arrays(Hash elements) {
    return (a, i) -> {
      InternalArray array = a.getArray(i);
      int hash = 1;
      for (int k = 0; k < array.size(); k++) {
        hash = combine(hash, elements.of(array, k));
      }
      return hash;
    };
  }

  private static Hash maps(DataType keyType, DataType valueType) {
    Hash keyHash = nullable(keyType);
    Hash valueHash = nullable(valueType);
    return (a, i) -> {
      InternalMap map = a.getMap(i);
      InternalArray keys = map.keyArray();
      InternalArray values = map.valueArray();
      int hash = 0;
      for (int k = 0; k < map.size(); k++) {
        hash += combine(keyHash.of(keys, k), valueHash.of(values, k));
      }
      return hash;
    };
  }
}
