package dev.spillway.changelog;

import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.DataGetters;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;

/** Rows as text that is equal exactly where a change read must take them for unchanged. */
final class RowText {
  private RowText() {}

  static String of(InternalRow row, RowType type) {
    return IntStream.range(0, type.getFieldCount())
        .mapToObj(i -> of(row, i, type.getTypeAt(i)))
        .collect(Collectors.joining(","));
  }

  private static String of(DataGetters values, int i, DataType type) {
    Object value = InternalRowUtils.get(values, i, type);
    if (value instanceof InternalRow row) {
      return "(" + of(row, (RowType) type) + ")";
    } else if (value instanceof InternalArray array) {
      DataType element = ((ArrayType) type).getElementType();
      return IntStream.range(0, array.size())
          .mapToObj(e -> of(array, e, element))
          .toList()
          .toString();
    } else if (value instanceof InternalMap map) {
      MapType types = (MapType) type;
      return IntStream.range(0, map.size())
          .mapToObj(
              e ->
                  of(map.keyArray(), e, types.getKeyType())
                      + "="
                      + of(map.valueArray(), e, types.getValueType()))
          .sorted()
          .collect(Collectors.joining(" ", "{", "}"));
    }
    // A character for each byte keeps apart the strings that are not UTF-8.
    return value instanceof BinaryString text
        ? new String(text.toBytes(), StandardCharsets.ISO_8859_1)
        : String.valueOf(value);
  }
}
