package dev.spillway.spark.input;

import static org.apache.spark.sql.functions.col;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.spark.DataConverter;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.catalyst.analysis.PaimonOutputResolver;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.DefaultValueUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** Gives rows the columns of a table, for the ways in where Paimon's analyzer does not. */
public final class TableColumns {
  private TableColumns() {}

  /**
   * Matches and casts the columns as an {@code INSERT ... BY NAME} does. A missing one gets its
   * default, or null.
   *
   * @param trailing columns of the input that stay, after the table's
   * @param fillNested whether a missing field of a struct is null too, rather than an error
   */
  static Dataset<Row> byName(
      Dataset<Row> input, FileStoreTable table, List<String> trailing, boolean fillNested) {
    ColumnNames given = ColumnNames.of(input.schema());
    List<String> unknown = new ArrayList<>(ColumnNames.of(table).lacking(given.all()));
    unknown.removeAll(trailing);
    if (!unknown.isEmpty()) {
      throw InputErrors.unknownColumns(table.fullName(), unknown);
    }
    List<String> missingKeys = given.lacking(table.primaryKeys());
    if (!missingKeys.isEmpty()) {
      throw InputErrors.missingKey(table.fullName(), missingKeys);
    }
    return resolve(withDefaults(input, table), table, trailing, true, fillNested);
  }

  /** The same by position, for an input that has as many columns as the table. */
  static Dataset<Row> byPosition(Dataset<Row> input, FileStoreTable table, List<String> trailing) {
    return resolve(input, table, trailing, false, false);
  }

  /** A writer stores a column's default for every null. To this table, it stores the null. */
  public static FileStoreTable withoutDefaults(FileStoreTable table) {
    TableSchema schema = table.schema();
    if (schema.fields().stream().allMatch(field -> field.defaultValue() == null)) {
      return table;
    }
    return table.copy(
        new TableSchema(
            schema.id(),
            schema.fields().stream().map(field -> field.newDefaultValue(null)).toList(),
            schema.highestFieldId(),
            schema.partitionKeys(),
            schema.primaryKeys(),
            schema.options(),
            schema.comment()));
  }

  private static Dataset<Row> resolve(
      Dataset<Row> input,
      FileStoreTable table,
      List<String> trailing,
      boolean byName,
      boolean fillNested) {
    StructType wanted = sparkType(table.rowType());
    for (String name : trailing) {
      wanted = wanted.add(input.schema().apply(name));
    }
    // The writer checks for nulls, since it knows what a delete may leave out.
    List<Attribute> expected =
        Scala.list(DataTypeUtils.toAttributes(wanted)).stream()
            .<Attribute>map(attribute -> attribute.withNullability(true))
            .toList();
    return PaimonUtils.createDataset(
        input.sparkSession(),
        PaimonOutputResolver.resolveOutputColumns(
            table.fullName(),
            Scala.seq(expected),
            input.queryExecution().analyzed(),
            byName,
            fillNested));
  }

  /**
   * Takes rows that fit one version of a table to a later one, by field id. Empty if a column's
   * type has changed: only Paimon's reader knows how to convert those.
   */
  public static Optional<Dataset<Row>> carryOver(Dataset<Row> rows, RowType from, RowType to) {
    if (from.equals(to)) {
      return Optional.of(rows);
    }
    int width = rows.columns().length;
    if (width < from.getFieldCount()) {
      return Optional.empty();
    }
    // Names of our own, since a query's may repeat.
    Dataset<Row> numbered =
        rows.toDF(IntStream.range(0, width).mapToObj(i -> "c" + i).toArray(String[]::new));
    List<Column> columns = new ArrayList<>();
    for (DataField field : to.getFields()) {
      if (!from.containsField(field.id())) {
        columns.add(defaultOf(field));
      } else if (from.getField(field.id()).type().nullable().equals(field.type().nullable())) {
        columns.add(col("c" + from.getFieldIndexByFieldId(field.id())).as(field.name()));
      } else {
        return Optional.empty();
      }
    }
    for (int i = from.getFieldCount(); i < width; i++) {
      columns.add(col("c" + i).as(rows.columns()[i]));
    }
    return Optional.of(numbered.select(columns.toArray(Column[]::new)));
  }

  private static Dataset<Row> withDefaults(Dataset<Row> input, FileStoreTable table) {
    ColumnNames given = ColumnNames.of(input.schema());
    Stream<Column> defaults =
        table.rowType().getFields().stream()
            .filter(field -> field.defaultValue() != null && !given.has(field.name()))
            .map(TableColumns::defaultOf);
    return input.select(Stream.concat(Stream.of(col("*")), defaults).toArray(Column[]::new));
  }

  /** The column with its default, or null, in every row. */
  private static Column defaultOf(DataField field) {
    Object value =
        field.defaultValue() == null
            ? null
            : DataConverter.fromPaimon(
                DefaultValueUtils.convertDefaultValue(field.type(), field.defaultValue()),
                field.type());
    DataType type = sparkType(RowType.of(field)).apply(0).dataType();
    return SinkPlans.column(new Literal(value, type)).as(field.name());
  }

  private static StructType sparkType(RowType columns) {
    return CharVarcharUtils.replaceCharVarcharWithStringInSchema(
        SparkTypeUtils.fromPaimonRowType(columns));
  }
}
