package dev.spillway.spark.input;

import java.util.Optional;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;

/** Whether plain rows go into a table by position, as in Paimon's own sink, or by name. */
final class ColumnOrder {
  private ColumnOrder() {}

  /**
   * By name if a position would put a value under another's name, or if there are too few columns.
   */
  static boolean isByName(StructType given, FileStoreTable table) {
    ColumnNames names = ColumnNames.of(given);
    if (names.all().stream().map(names::find).distinct().count() < given.size()) {
      return false;
    }
    ColumnNames stored = ColumnNames.of(table);
    boolean allKnown = stored.lacking(names.all()).isEmpty();
    Optional<String> misplaced =
        misplaced(given, SparkTypeUtils.fromPaimonRowType(table.rowType()));
    if (misplaced.isPresent() && !allKnown) {
      throw InputErrors.ambiguousOrder(
          table.fullName(), misplaced.get(), stored.lacking(names.all()));
    }
    return misplaced.isPresent() || (allKnown && given.size() < stored.all().size());
  }

  static boolean fitsByPosition(StructType given, FileStoreTable table) {
    StructType stored = SparkTypeUtils.fromPaimonRowType(table.rowType());
    return given.size() == stored.size() && misplaced(given, stored).isEmpty();
  }

  /** A field, at any depth, that the table has in another place. */
  private static Optional<String> misplaced(DataType given, DataType stored) {
    if (given instanceof ArrayType from && stored instanceof ArrayType to) {
      return misplaced(from.elementType(), to.elementType());
    } else if (given instanceof MapType from && stored instanceof MapType to) {
      return misplaced(from.keyType(), to.keyType())
          .or(() -> misplaced(from.valueType(), to.valueType()));
    } else if (given instanceof StructType from && stored instanceof StructType to) {
      ColumnNames names = ColumnNames.of(to);
      for (int i = 0; i < from.size(); i++) {
        String name = from.apply(i).name();
        if (names.find(name).map(names.all()::indexOf).orElse(i) != i) {
          return Optional.of(name);
        }
        Optional<String> inner =
            i < to.size()
                ? misplaced(from.apply(i).dataType(), to.apply(i).dataType())
                : Optional.empty();
        if (inner.isPresent()) {
          return Optional.of(name + "." + inner.get());
        }
      }
    }
    return Optional.empty();
  }
}
