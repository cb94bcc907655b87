package dev.spillway.spark.write;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.route.InputLayout;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Checks that a write's input has the table's layout. Paimon's analyzer sees to that for catalog
 * tables; a write to a path, or a stream, arrives as the user made it.
 */
public final class InputSupport {
  private static final Set<String> PAIMON_CONTROL_COLUMNS = Set.of(InputLayout.KIND, "_bucket_");
  private static final String SELECT_COLUMNS =
      "Select the table's columns in their order, and cast each to its type.";

  private InputSupport() {}

  /** The input without the kind and the order at its end. */
  static StructType values(StructType input) {
    int end = input.size();
    if (isAt(input, end - 1, InputLayout.ORDER, DataTypes.LongType)
        && isAt(input, end - 2, InputLayout.KIND, DataTypes.ByteType)) {
      end -= 2;
    } else if (isAt(input, end - 1, InputLayout.KIND, DataTypes.ByteType)) {
      end -= 1;
    }
    return new StructType(Arrays.copyOf(input.fields(), end));
  }

  private static boolean isAt(StructType input, int index, String name, DataType type) {
    return index >= 0
        && input.apply(index).name().equals(name)
        && input.apply(index).dataType().equals(type);
  }

  /**
   * Every reason to leave this input to stock Paimon.
   *
   * @param compareNames whether fields must also agree in name, as after a schema merge
   */
  public static List<Refusal> reasons(StructType input, RowType table, boolean compareNames) {
    StructType values = values(input);
    for (String name : values.fieldNames()) {
      if (PAIMON_CONTROL_COLUMNS.contains(name)) {
        return List.of(
            because(
                "the input has Paimon's control column '" + name + "'",
                name.equals(InputLayout.KIND)
                    ? "Make it the last column, as a TINYINT."
                    : "Drop it."));
      }
    }
    StructType expected = SparkTypeUtils.fromPaimonRowType(table);
    if (values.size() != expected.size()) {
      return List.of(
          because(
              "the input has %d columns and the table %d".formatted(values.size(), expected.size()),
              SELECT_COLUMNS));
    }
    return IntStream.range(0, values.size())
        .filter(i -> !matches(values.apply(i), expected.apply(i), compareNames))
        .mapToObj(i -> mismatch(values.apply(i), expected.apply(i)))
        .toList();
  }

  private static Refusal mismatch(StructField given, StructField wanted) {
    return because(
        "input column '%s' %s stands where the table has '%s' %s"
            .formatted(
                given.name(), given.dataType().sql(), wanted.name(), wanted.dataType().sql()),
        SELECT_COLUMNS);
  }

  private static boolean matches(StructField given, StructField wanted, boolean compareNames) {
    return (!compareNames || given.name().equalsIgnoreCase(wanted.name()))
        && matches(given.dataType(), wanted.dataType(), compareNames);
  }

  private static boolean matches(DataType given, DataType wanted, boolean compareNames) {
    if (given instanceof StructType a && wanted instanceof StructType b) {
      return a.size() == b.size()
          && IntStream.range(0, a.size())
              .allMatch(i -> matches(a.apply(i), b.apply(i), compareNames));
    } else if (given instanceof ArrayType a && wanted instanceof ArrayType b) {
      return matches(a.elementType(), b.elementType(), compareNames);
    } else if (given instanceof MapType a && wanted instanceof MapType b) {
      return matches(a.keyType(), b.keyType(), compareNames)
          && matches(a.valueType(), b.valueType(), compareNames);
    }
    // CHAR and VARCHAR are string types too.
    return (given instanceof StringType && wanted instanceof StringType) || given.equals(wanted);
  }

  private static Refusal because(String detail, String remedy) {
    return new Refusal(Refusal.Reason.INPUT_COLUMNS, detail, remedy);
  }
}
