package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.spark.schema.PaimonMetadataColumn;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;

/** Rows as lists of expressions: a table's columns, and those that may follow them. */
final class Rows {
  static final String FILE = PaimonMetadataColumn.FILE_PATH_COLUMN();
  static final String POSITION = PaimonMetadataColumn.ROW_INDEX_COLUMN();
  static final String ROW_ID = SpecialFields.ROW_ID.name();
  static final String SEQUENCE = SpecialFields.SEQUENCE_NUMBER.name();

  /** Under row tracking, the commit gives its own sequence number to a row that has none. */
  static final Expression NO_SEQUENCE = new Literal(null, DataTypes.LongType);

  private Rows() {}

  /** The table's columns in a scan, without the metadata columns that a statement may add. */
  static List<Expression> columns(FileStoreTable table, LogicalPlan scan) {
    return List.copyOf(Scala.list(scan.output()).subList(0, table.rowType().getFieldCount()));
  }

  static List<Expression> updated(UpdatePaimonTableCommand update) {
    return Scala.list(update.alignedExpressions()).stream()
        .limit(update.table().rowType().getFieldCount())
        .map(assignment -> assignment._1())
        .toList();
  }

  static Attribute named(String name, LogicalPlan plan) {
    return Scala.list(plan.output()).stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  static List<Expression> with(List<Expression> row, Expression... more) {
    return Stream.concat(row.stream(), Stream.of(more)).toList();
  }

  /** The names of the table's columns, and of some after them. */
  static List<String> names(FileStoreTable table, String... more) {
    return Stream.concat(table.rowType().getFieldNames().stream(), Stream.of(more)).toList();
  }

  /** The table as one statement's writer sees it. This schema is never stored. */
  static FileStoreTable redefined(
      FileStoreTable table, List<DataField> fields, Map<String, String> options) {
    TableSchema schema = table.schema();
    return table.copy(
        new TableSchema(
            schema.id(),
            fields,
            schema.highestFieldId(),
            schema.partitionKeys(),
            schema.primaryKeys(),
            options,
            schema.comment()));
  }

  /**
   * Refuses to write whole rows anew by an outdated schema, which a catalog's cache can hold for
   * minutes. They would lose what other writers have put in newer or wider columns.
   */
  static void requireLatestColumns(FileStoreTable table) {
    TableSchema latest = table.schemaManager().latest().orElseThrow();
    if (latest.id() > table.schema().id() && !typesById(latest).equals(typesById(table.schema()))) {
      throw RowLevelErrors.columnsChanged(table.fullName());
    }
  }

  private static Map<Integer, DataType> typesById(TableSchema schema) {
    return schema.fields().stream().collect(Collectors.toMap(DataField::id, DataField::type));
  }

  /** A writer would take each row's kind from that field, and not from the statement. */
  static FileStoreTable withoutKindField(FileStoreTable table) {
    Map<String, String> options = new HashMap<>(table.schema().options());
    return options.remove(CoreOptions.ROWKIND_FIELD.key()) == null
        ? table
        : redefined(table, table.schema().fields(), options);
  }

  static LogicalPlan select(List<Expression> row, List<String> names, LogicalPlan child) {
    return Catalyst.project(
        IntStream.range(0, row.size())
            .mapToObj(i -> Catalyst.alias(row.get(i), names.get(i)))
            .toList(),
        child);
  }
}
