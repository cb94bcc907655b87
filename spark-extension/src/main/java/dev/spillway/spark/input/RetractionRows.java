package dev.spillway.spark.input;

import static dev.spillway.spark.input.ColumnNames.column;
import static org.apache.spark.sql.functions.lag;
import static org.apache.spark.sql.functions.lead;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.raise_error;
import static org.apache.spark.sql.functions.when;

import dev.spillway.arrow.route.InputLayout;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;

/** Rewrites retractions for the merge engines that would take them to mean something else. */
final class RetractionRows {
  private static final String LAST_NON_NULL = "last_non_null_value";

  private final FileStoreTable table;
  private final CoreOptions options;
  private final Column kind = column(InputLayout.KIND);
  private final Column retracts =
      kind.isin(RowKind.UPDATE_BEFORE.toByteValue(), RowKind.DELETE.toByteValue());

  RetractionRows(FileStoreTable table) {
    this.table = table;
    this.options = table.coreOptions();
  }

  /** Whether a retraction empties this column of an aggregation table, whatever it holds. */
  static boolean isClearedByAnyRetraction(FileStoreTable table, String name) {
    if (!table.rowType().containsField(name) || table.coreOptions().fieldAggIgnoreRetract(name)) {
      return false;
    }
    String function = Retractions.functionOf(table, name);
    return function.equals(LAST_NON_NULL)
        ? !table.rowType().getField(name).type().isNullable()
        : function.equals("last_value") && !table.coreOptions().sequenceField().contains(name);
  }

  /**
   * Takes and gives the table's columns, then each row's kind and order.
   *
   * @param exact whether each retraction is a whole old row, and nulls are meant as nulls
   */
  Dataset<Row> rewrite(Dataset<Row> rows, boolean exact, boolean rowPerKey) {
    if (options.ignoreDelete()) {
      return rows;
    }
    Map<String, Column> changed = new LinkedHashMap<>();
    if (options.mergeEngine() == MergeEngine.AGGREGATE && !rowPerKey && hasTotals()) {
      // The other rows of the key still have that name. A null takes nothing back.
      values()
          .filter(field -> Retractions.functionOf(table, field.name()).equals(LAST_NON_NULL))
          .forEach(field -> changed.put(field.name(), when(not(retracts), column(field.name()))));
    }
    boolean removesRows = is(CoreOptions.PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE);
    if (options.mergeEngine() == MergeEngine.PARTIAL_UPDATE && removesRows) {
      // Paimon starts a key's next row from the values in its delete.
      values()
          .forEach(
              field ->
                  changed.put(
                      field.name(),
                      when(not(retracts), exact ? neverNulled(field) : column(field.name()))));
    }
    boolean ignoresOldRows =
        options.mergeEngine() == MergeEngine.PARTIAL_UPDATE
            ? removesRows
                || options
                    .toConfiguration()
                    .contains(CoreOptions.PARTIAL_UPDATE_REMOVE_RECORD_ON_SEQUENCE_GROUP)
            : exact
                && options.mergeEngine() == MergeEngine.DEDUPLICATE
                && is(CoreOptions.IGNORE_UPDATE_BEFORE);
    if (ignoresOldRows) {
      // An old row that no new one follows has moved to another key, or out of the query.
      Column last = lead(kind, 1).over(inOrder()).isNull();
      changed.put(
          InputLayout.KIND,
          when(retracts.and(last), lit(RowKind.DELETE.toByteValue())).otherwise(kind));
    }
    return changed.isEmpty() ? rows : rows.withColumns(changed);
  }

  /** A null means "no change" to this engine, so the old value would stay. */
  private Column neverNulled(DataField field) {
    Column value = column(field.name());
    return when(
            value.isNull().and(lag(value, 1).over(inOrder()).isNotNull()),
            raise_error(lit(InputErrors.nullInPartialUpdate(table.fullName(), field.name()))))
        .otherwise(value);
  }

  private boolean hasTotals() {
    return table.rowType().getFieldNames().stream()
        .filter(name -> !table.primaryKeys().contains(name))
        .anyMatch(name -> !Retractions.functionOf(table, name).startsWith("last_"));
  }

  private Stream<DataField> values() {
    return table.rowType().getFields().stream()
        .filter(field -> field.type().isNullable())
        .filter(field -> !table.primaryKeys().contains(field.name()))
        .filter(field -> !table.partitionKeys().contains(field.name()))
        .filter(field -> !options.sequenceField().contains(field.name()));
  }

  private WindowSpec inOrder() {
    return Window.partitionBy(
            table.primaryKeys().stream().map(ColumnNames::column).toArray(Column[]::new))
        .orderBy(column(InputLayout.ORDER));
  }

  private boolean is(ConfigOption<Boolean> flag) {
    return options.toConfiguration().get(flag);
  }
}
