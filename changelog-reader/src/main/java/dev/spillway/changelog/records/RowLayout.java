package dev.spillway.changelog.records;

import dev.spillway.changelog.SourceTable;
import java.util.Comparator;
import java.util.List;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.RowType;

/** A table's columns and key, as the cache stores and compares them. */
public record RowLayout(
    RowType rowType, List<Integer> keyColumns, Comparator<InternalRow> keyOrder) {
  public static RowLayout of(SourceTable table) {
    TableSchema schema = table.schema();
    return new RowLayout(
        schema.logicalRowType(),
        schema.trimmedPrimaryKeys().stream().map(schema.fieldNames()::indexOf).toList(),
        table.keyOrder());
  }

  public RowType keyType() {
    return rowType.project(keyProjection());
  }

  public int[] keyProjection() {
    return keyColumns.stream().mapToInt(Integer::intValue).toArray();
  }
}
