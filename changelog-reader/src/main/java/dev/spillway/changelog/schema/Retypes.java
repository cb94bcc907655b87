package dev.spillway.changelog.schema;

import dev.spillway.arrow.record.DecimalSums;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowType;

/**
 * Paimon casts stored values before it merges them, so a new type can change which record wins, or
 * what several add up to. Only the changes that are known not to are allowed.
 */
final class Retypes {
  /** The aggregate functions that pick a value without looking at it. */
  private static final Set<String> PICKING =
      Set.of(
          "last_value",
          "last_non_null_value",
          "first_value",
          "first_non_null_value",
          "first_not_null_value");

  private static final Set<String> ARITHMETIC = Set.of("sum", "product");

  /** The decimal digits of each type's largest value. */
  private static final Map<DataTypeRoot, Integer> INTEGER_DIGITS =
      Map.of(
          DataTypeRoot.TINYINT, 3,
          DataTypeRoot.SMALLINT, 5,
          DataTypeRoot.INTEGER, 10,
          DataTypeRoot.BIGINT, 19);

  private static final int FLOAT_DIGITS = 6;
  private static final int DOUBLE_DIGITS = 15;

  private Retypes() {}

  /** A column of the newer schema whose new type may make its records merge otherwise. */
  static Optional<DataField> unsafe(TableSchema older, TableSchema newer) {
    Map<Integer, DataField> before = older.idToFieldMap();
    return newer.fields().stream()
        .filter(field -> !isSafe(before.getOrDefault(field.id(), field).type(), field, newer))
        .findFirst();
  }

  private static boolean isSafe(DataType from, DataField column, TableSchema schema) {
    DataType to = column.type();
    if (from.equalsIgnoreNullable(to)) {
      return true;
    }
    CoreOptions options = new CoreOptions(schema.options());
    if (MergeOptions.ordersRecords(column.name(), schema)) {
      return keepsValues(from, to);
    }
    if (options.mergeEngine() == MergeEngine.DEDUPLICATE
        || options.mergeEngine() == MergeEngine.FIRST_ROW) {
      return true;
    }
    String function = DecimalSums.functionOf(options, column.name());
    if (function == null || PICKING.contains(function)) {
      // A value that overflows a decimal is read as null, which lets another record's through.
      return !(to instanceof DecimalType) || keepsValues(from, to);
    }
    return keepsValues(from, to)
        && (!ARITHMETIC.contains(function) || keepsRounding(from, to, function));
  }

  private static boolean keepsRounding(DataType from, DataType to, String function) {
    return !to.is(DataTypeFamily.APPROXIMATE_NUMERIC)
        && (function.equals("sum") || scale(from) == scale(to));
  }

  /** Whether distinct values stay distinct, and in the same order. */
  private static boolean keepsValues(DataType from, DataType to) {
    if (from.equalsIgnoreNullable(to)) {
      return true;
    }
    boolean sameRoot = from.getTypeRoot() == to.getTypeRoot();
    boolean integer = from.is(DataTypeFamily.INTEGER_NUMERIC);
    return switch (to.getTypeRoot()) {
      case SMALLINT, INTEGER, BIGINT -> integer && digits(from) <= digits(to);
      case DECIMAL ->
          (integer || sameRoot) && digits(from) <= digits(to) && scale(from) <= scale(to);
      case FLOAT -> integer && digits(from) <= FLOAT_DIGITS;
      case DOUBLE -> from.is(DataTypeRoot.FLOAT) || (integer && digits(from) <= DOUBLE_DIGITS);
      case VARCHAR, VARBINARY ->
          (sameRoot || (from.is(DataTypeRoot.CHAR) && to.is(DataTypeRoot.VARCHAR)))
              && DataTypeChecks.getLength(from) <= DataTypeChecks.getLength(to);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          sameRoot
              ? DataTypeChecks.getPrecision(from) <= DataTypeChecks.getPrecision(to)
              : from.is(DataTypeRoot.DATE) && to.is(DataTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
      case ARRAY, MAP -> sameRoot && keepsElements(from, to);
      case ROW -> sameRoot && keepsFields((RowType) from, (RowType) to);
      case BOOLEAN,
          TINYINT,
          CHAR,
          BINARY,
          DATE,
          VARIANT,
          TIME_WITHOUT_TIME_ZONE,
          MULTISET,
          GEOMETRY,
          GEOGRAPHY,
          BLOB,
          VECTOR ->
          false;
    };
  }

  private static boolean keepsElements(DataType from, DataType to) {
    List<DataType> before = DataTypeChecks.getNestedTypes(from);
    List<DataType> after = DataTypeChecks.getNestedTypes(to);
    return IntStream.range(0, before.size())
        .allMatch(i -> keepsValues(before.get(i), after.get(i)));
  }

  /** A new field is null in every old value. */
  private static boolean keepsFields(RowType from, RowType to) {
    List<DataField> kept =
        to.getFields().stream().filter(field -> from.containsField(field.id())).toList();
    return kept.size() == from.getFieldCount()
        && IntStream.range(0, kept.size())
            .allMatch(
                i ->
                    kept.get(i).id() == from.getFields().get(i).id()
                        && keepsValues(from.getTypeAt(i), kept.get(i).type()));
  }

  /** The digits before the point of an integer or a decimal. */
  private static int digits(DataType type) {
    return type instanceof DecimalType decimal
        ? decimal.getPrecision() - decimal.getScale()
        : INTEGER_DIGITS.getOrDefault(type.getTypeRoot(), 0);
  }

  private static int scale(DataType type) {
    return type instanceof DecimalType decimal ? decimal.getScale() : 0;
  }
}
