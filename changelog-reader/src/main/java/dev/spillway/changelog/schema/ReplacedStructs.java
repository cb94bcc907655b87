package dev.spillway.changelog.schema;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;

/**
 * Structs that have lost every field that a file stores for them. Paimon's reader takes such a
 * struct, or the array or map around it, for null, so its compaction can change the row.
 */
public final class ReplacedStructs {
  private ReplacedStructs() {}

  /** Whether there is one at any depth. */
  public static boolean between(DataType written, DataType read) {
    if (written.getTypeRoot() != read.getTypeRoot() || !written.is(DataTypeFamily.CONSTRUCTED)) {
      return false;
    }
    if (written instanceof RowType stored && read instanceof RowType wanted) {
      List<DataField> kept =
          stored.getFields().stream().filter(field -> wanted.containsField(field.id())).toList();
      return kept.isEmpty()
          || kept.stream()
              .anyMatch(field -> between(field.type(), wanted.getField(field.id()).type()));
    }
    List<DataType> before = DataTypeChecks.getNestedTypes(written);
    List<DataType> after = DataTypeChecks.getNestedTypes(read);
    return IntStream.range(0, before.size()).anyMatch(i -> between(before.get(i), after.get(i)));
  }
}
