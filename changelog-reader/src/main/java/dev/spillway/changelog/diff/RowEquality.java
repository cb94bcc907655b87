package dev.spillway.changelog.diff;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.DataGetters;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;

/**
 * Decides whether a row has changed. NaN equals NaN, the two zeros differ, and the order of a map's
 * entries does not count.
 */
final class RowEquality {
  private interface Same {
    boolean test(DataGetters first, int i, DataGetters second, int j);
  }

  private final Same[] columns;

  RowEquality(RowType type) {
    this.columns = type.getFieldTypes().stream().map(RowEquality::nullable).toArray(Same[]::new);
  }

  boolean same(InternalRow first, InternalRow second) {
    for (int i = 0; i < columns.length; i++) {
      if (!columns[i].test(first, i, second, i)) {
        return false;
      }
    }
    return true;
  }

  private static Same nullable(DataType type) {
    Same values = values(type);
    return (a, i, b, j) ->
        a.isNullAt(i) ? b.isNullAt(j) : !b.isNullAt(j) && values.test(a, i, b, j);
  }

  private static Same values(DataType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> (a, i, b, j) -> a.getBoolean(i) == b.getBoolean(j);
      case TINYINT -> (a, i, b, j) -> a.getByte(i) == b.getByte(j);
      case SMALLINT -> (a, i, b, j) -> a.getShort(i) == b.getShort(j);
      case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> (a, i, b, j) -> a.getInt(i) == b.getInt(j);
      case BIGINT -> (a, i, b, j) -> a.getLong(i) == b.getLong(j);
      case FLOAT -> (a, i, b, j) -> Float.compare(a.getFloat(i), b.getFloat(j)) == 0;
      case DOUBLE -> (a, i, b, j) -> Double.compare(a.getDouble(i), b.getDouble(j)) == 0;
      case CHAR, VARCHAR -> (a, i, b, j) -> a.getString(i).equals(b.getString(j));
      case BINARY, VARBINARY, GEOMETRY, GEOGRAPHY ->
          (a, i, b, j) -> Arrays.equals(a.getBinary(i), b.getBinary(j));
      case DECIMAL -> decimals((DecimalType) type);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          timestamps(DataTypeChecks.getPrecision(type));
      case VARIANT -> (a, i, b, j) -> sameVariant(a.getVariant(i), b.getVariant(j));
      case ARRAY -> arrays(nullable(((ArrayType) type).getElementType()));
      case MAP -> maps(((MapType) type).getKeyType(), ((MapType) type).getValueType());
      case MULTISET -> maps(((MultisetType) type).getElementType(), DataTypes.INT());
      case ROW -> rows((RowType) type);
      case BLOB, VECTOR -> throw new IllegalStateException(type + " is refused before any read");
    };
  }

  private static Same decimals(DecimalType type) {
    int precision = type.getPrecision();
    int scale = type.getScale();
    return (a, i, b, j) ->
        a.getDecimal(i, precision, scale).compareTo(b.getDecimal(j, precision, scale)) == 0;
  }

  private static Same timestamps(int precision) {
    return (a, i, b, j) -> a.getTimestamp(i, precision).equals(b.getTimestamp(j, precision));
  }

  private static boolean sameVariant(Variant first, Variant second) {
    return Arrays.equals(first.value(), second.value())
        && Arrays.equals(first.metadata(), second.metadata());
  }

  private static Same rows(RowType type) {
    RowEquality fields = new RowEquality(type);
    int arity = type.getFieldCount();
    return (a, i, b, j) -> fields.same(a.getRow(i, arity), b.getRow(j, arity));
  }

  private static Same arrays(Same elements) {
    return (a, i, b, j) -> {
      InternalArray first = a.getArray(i);
      InternalArray second = b.getArray(j);
      if (first.size() != second.size()) {
        return false;
      }
      for (int k = 0; k < first.size(); k++) {
        if (!elements.test(first, k, second, k)) {
          return false;
        }
      }
      return true;
    };
  }

  private static Same maps(DataType keyType, DataType valueType) {
    MapEquality maps =
        new MapEquality(nullable(keyType), nullable(valueType), RowHash.nullable(keyType));
    return (a, i, b, j) -> maps.same(a.getMap(i), b.getMap(j));
  }

  private record MapEquality(Same keys, Same values, RowHash.Hash keyHash) {
    boolean same(InternalMap first, InternalMap second) {
      int size = first.size();
      if (size != second.size()) {
        return false;
      }
      InternalArray firstKeys = first.keyArray();
      InternalArray secondKeys = second.keyArray();
      InternalArray firstValues = first.valueArray();
      InternalArray secondValues = second.valueArray();
      // An unchanged map nearly always has its entries in the same order.
      int start = 0;
      for (; start < size && keys.test(firstKeys, start, secondKeys, start); start++) {
        if (!values.test(firstValues, start, secondValues, start)) {
          return false;
        }
      }
      if (start == size) {
        return true;
      }
      // Each entry is matched once and in order, because nothing stops a writer from repeating a
      // key.
      Map<Integer, List<Integer>> unmatched = new HashMap<>();
      for (int entry = start; entry < size; entry++) {
        unmatched
            .computeIfAbsent(keyHash.of(secondKeys, entry), hash -> new ArrayList<>(1))
            .add(entry);
      }
      for (int entry = start; entry < size; entry++) {
        int other =
            take(
                unmatched.getOrDefault(keyHash.of(firstKeys, entry), List.of()),
                firstKeys,
                entry,
                secondKeys);
        if (other < 0 || !values.test(firstValues, entry, secondValues, other)) {
          return false;
        }
      }
      return true;
    }

    /** Removes the first of the candidates that has the entry's key, or returns -1. */
    private int take(
        List<Integer> candidates, InternalArray firstKeys, int entry, InternalArray secondKeys) {
      for (int i = 0; i < candidates.size(); i++) {
        if (keys.test(firstKeys, entry, secondKeys, candidates.get(i))) {
          return candidates.remove(i);
        }
      }
      return -1;
    }
  }
}
