package dev.spillway.spark.input;

import java.util.List;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;

/** The columns of an input or a table, matched by the session's rule for letter case. */
public record ColumnNames(List<String> all) {
  public static ColumnNames of(StructType input) {
    return new ColumnNames(List.of(input.fieldNames()));
  }

  public static ColumnNames of(FileStoreTable table) {
    return new ColumnNames(table.rowType().getFieldNames());
  }

  /** The column of exactly this name, whatever characters it has. */
  public static Column column(String name) {
    return new Column(QuotingUtils.quoteIdentifier(name));
  }

  public Optional<String> find(String name) {
    var same = SQLConf.get().resolver();
    return all.stream().filter(candidate -> (Boolean) same.apply(candidate, name)).findFirst();
  }

  public boolean has(String name) {
    return find(name).isPresent();
  }

  /** Those of these names that are not here. */
  public List<String> lacking(List<String> names) {
    return names.stream().filter(name -> !has(name)).toList();
  }
}
