package dev.spillway.spark.input;

import dev.spillway.arrow.route.InputLayout;
import dev.spillway.spark.input.ChangeInput.Spelling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Which columns of a query over changes are values for a table, and how they find their places.
 *
 * @param leftOut the columns that describe a change, and that the table does not store
 */
record ValueColumns(List<String> leftOut, boolean byPosition) {
  private static final List<String> FOR_THE_WRITER =
      List.of(
          HiddenColumns.KIND, HiddenColumns.ORDERING_KIND, HiddenColumns.VERSION, InputLayout.KIND);

  /** A query that shows its kinds goes by name. Any other goes as plain rows do. */
  static ValueColumns of(StructType query, FileStoreTable table, boolean mergesSchema) {
    ColumnNames stored = ColumnNames.of(table);
    Optional<Spelling> shown =
        ChangeInput.of(query, table).map(ChangeInput::spelling).filter(it -> it != Spelling.HIDDEN);
    List<String> describing = new ArrayList<>(List.of(ChangeInput.VERSION, ChangeInput.TIMESTAMP));
    shown.ifPresent(spelling -> describing.add(spelling.column));
    List<String> leftOut = new ArrayList<>(FOR_THE_WRITER);
    leftOut.addAll(stored.lacking(describing));
    var byName = new ValueColumns(leftOut, false);
    StructType values = byName.in(query);
    boolean allKnown = stored.lacking(ColumnNames.of(values).all()).isEmpty();
    if (shown.isPresent() || mergesSchema) {
      return byName;
    } else if (ColumnOrder.fitsByPosition(values, table)) {
      return new ValueColumns(leftOut, true);
    }
    var withDescriptions = new ValueColumns(FOR_THE_WRITER, true);
    return !allKnown && ColumnOrder.fitsByPosition(withDescriptions.in(query), table)
        ? withDescriptions
        : byName;
  }

  boolean isLeftOut(String column) {
    return new ColumnNames(leftOut).has(column);
  }

  StructType in(StructType query) {
    return new StructType(
        Arrays.stream(query.fields())
            .filter(it -> !isLeftOut(it.name()))
            .toArray(StructField[]::new));
  }
}
