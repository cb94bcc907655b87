package dev.spillway.spark.view;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.types.DataField;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;

/** The way from one schema of a view to another. */
public final class SchemaChanges {
  private SchemaChanges() {}

  /** Whether both have the same columns and keys. */
  public static boolean haveSameShape(TableSchema stored, Schema next) {
    return columnChanges(stored, next).filter(List::isEmpty).isPresent();
  }

  /** Empty if the table must be replaced instead. */
  static Optional<List<SchemaChange>> between(TableSchema stored, Schema next) {
    Optional<List<SchemaChange>> columns = columnChanges(stored, next);
    if (columns.isEmpty()) {
      return columns;
    }
    List<SchemaChange> changes = new ArrayList<>(columns.get());
    Set<String> keys = new HashSet<>(stored.options().keySet());
    keys.addAll(next.options().keySet());
    keys.remove(CoreOptions.PATH.key());
    for (String key : keys) {
      String value = next.options().get(key);
      if (!Objects.equals(value, stored.options().get(key))) {
        if (CoreOptions.IMMUTABLE_OPTIONS.contains(key)
            || key.equals(CoreOptions.BUCKET.key())
            || key.equals(CoreOptions.DELETION_VECTORS_ENABLED.key())) {
          return Optional.empty();
        }
        changes.add(
            value == null ? SchemaChange.removeOption(key) : SchemaChange.setOption(key, value));
      }
    }
    if (!Objects.toString(stored.comment(), "").equals(Objects.toString(next.comment(), ""))) {
      changes.add(SchemaChange.updateComment(next.comment()));
    }
    return Optional.of(changes);
  }

  private static Optional<List<SchemaChange>> columnChanges(TableSchema stored, Schema next) {
    List<String> before = stored.fieldNames();
    List<String> after = next.rowType().getFieldNames();
    List<String> kept = before.stream().filter(after::contains).toList();
    if (kept.isEmpty()
        || !kept.equals(after.stream().filter(before::contains).toList())
        || !stored.primaryKeys().equals(next.primaryKeys())
        || !stored.partitionKeys().equals(next.partitionKeys())) {
      return Optional.empty();
    }
    List<SchemaChange> changes = new ArrayList<>();
    before.stream()
        .filter(name -> !kept.contains(name))
        .forEach(name -> changes.add(SchemaChange.dropColumn(name)));
    for (int i = 0; i < after.size(); i++) {
      DataField field = next.fields().get(i);
      String name = field.name();
      if (!kept.contains(name)) {
        var place =
            i == 0
                ? SchemaChange.Move.first(name)
                : SchemaChange.Move.after(name, after.get(i - 1));
        changes.add(SchemaChange.addColumn(name, field.type(), null, place));
        continue;
      }
      var old = stored.logicalRowType().getField(name).type();
      DataType from = SparkTypeUtils.fromPaimonType(old);
      DataType to = SparkTypeUtils.fromPaimonType(field.type());
      if (old.isNullable() != field.type().isNullable()) {
        return Optional.empty();
      }
      if (!DataType.equalsIgnoreNullability(from, to)) {
        boolean isKey = next.primaryKeys().contains(name) || next.partitionKeys().contains(name);
        if (isKey
            || !(to instanceof NumericType
                && from instanceof NumericType
                && Cast.canUpCast(from, to))) {
          return Optional.empty();
        }
        changes.add(SchemaChange.updateColumnType(name, field.type()));
      }
    }
    return Optional.of(changes);
  }
}
