package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Scala;
import java.util.List;
import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.data.SparkInternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.DataType;

/**
 * A writer stores a column's default for every null, also in rows that a statement only carries
 * over. So a statement writes to the table without its defaults, and gives them to the rows that it
 * inserts. A NOT NULL column refuses a null before its default applies.
 */
record ColumnDefaults(FileStoreTable table) {
  List<String> columns() {
    return fields().stream().filter(ColumnDefaults::replacesNull).map(DataField::name).toList();
  }

  /** An inserted value. Metadata columns may follow the table's. */
  Expression orDefault(int column, Expression value) {
    if (column >= fields().size() || !replacesNull(fields().get(column))) {
      return value;
    }
    RowType type = RowType.of(fields().get(column));
    InternalRow defaults =
        SparkInternalRow.create(type).replace(DefaultValueRow.create(type).defaultValueRow());
    DataType sparkType = SparkTypeUtils.fromPaimonRowType(type).apply(0).dataType();
    DataType plain = CharVarcharUtils.replaceCharVarcharWithString(sparkType);
    Object own = UnsafeProjection.create(new DataType[] {plain}).apply(defaults).get(0, plain);
    return new Coalesce(Scala.seq(List.of(value, new Literal(own, plain))));
  }

  private List<DataField> fields() {
    return table.rowType().getFields();
  }

  private static boolean replacesNull(DataField field) {
    return field.defaultValue() != null && field.type().isNullable();
  }
}
