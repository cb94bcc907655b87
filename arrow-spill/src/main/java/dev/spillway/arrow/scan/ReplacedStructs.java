package dev.spillway.arrow.scan;

import dev.spillway.arrow.ColumnarErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.paimon.table.FallbackReadFileStoreTable;
import org.apache.paimon.table.FallbackReadFileStoreTable.FallbackSplit;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.QueryAuthSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;

/**
 * Structs that have lost every field that a file stores for them. Paimon's reader takes such a
 * struct, or the array or map around it, for null, and its compaction stores that.
 */
public final class ReplacedStructs {
  private record OldSchema(FileStoreTable branch, long id) {
    Optional<DataField> firstReplaced(List<String> columns) {
      RowType all = branch.rowType();
      return between(
          branch.schemaManager().schema(id).logicalRowType(),
          all.project(columns.stream().filter(all::containsField).toList()));
    }
  }

  private ReplacedStructs() {}

  /** The first column that has one at any depth. */
  public static Optional<DataField> between(RowType written, RowType read) {
    return read.getFields().stream()
        .filter(column -> !anchored(written, column).equals(column))
        .findFirst();
  }

  /** From the schemas alone. Another branch has its own, so its files are always in doubt. */
  public static boolean mayBeIn(FileStoreTable table, RowType read) {
    return isNested(read)
        && (table instanceof FallbackReadFileStoreTable
            || (table.schema().id() > 0
                && table.schemaManager().listAll().stream()
                    .anyMatch(old -> between(old.logicalRowType(), read).isPresent())));
  }

  /**
   * For splits that Paimon reads with all nested fields of these columns, where the files cannot
   * each have their own type.
   */
  public static void refuseIn(FileStoreTable table, List<Split> splits, RowType columns) {
    if (!isNested(columns)) {
      return;
    }
    Optional<DataField> column =
        splits.stream()
            .flatMap(split -> oldSchemas(table, split))
            .distinct()
            .flatMap(old -> old.firstReplaced(columns.getFieldNames()).stream())
            .findFirst();
    if (column.isPresent()) {
      throw ColumnarErrors.replacedStruct(table.fullName(), column.get().name());
    }
  }

  /** Gives each such struct a dropped field back, by which Paimon's reader finds its rows. */
  static RowType anchored(RowType written, RowType read) {
    return read.copy(read.getFields().stream().map(field -> anchored(written, field)).toList());
  }

  public static boolean isNested(RowType read) {
    return read.getFieldTypes().stream().anyMatch(type -> type.is(DataTypeFamily.CONSTRUCTED));
  }

  private static Stream<OldSchema> oldSchemas(FileStoreTable table, Split split) {
    if (table instanceof FallbackReadFileStoreTable branches
        && split instanceof FallbackSplit either) {
      return oldSchemas(
          either.isFallback() ? branches.other() : branches.wrapped(), either.wrapped());
    } else if (split instanceof QueryAuthSplit masked) {
      return oldSchemas(table, masked.split());
    } else if (split instanceof DataSplit data) {
      return data.dataFiles().stream()
          .filter(file -> file.schemaId() != table.schema().id())
          .map(file -> new OldSchema(table, file.schemaId()));
    }
    return Stream.empty();
  }

  private static DataField anchored(RowType written, DataField field) {
    return written.containsField(field.id())
        ? field.newType(anchoredType(written.getField(field.id()).type(), field.type()))
        : field;
  }

  private static DataType anchoredType(DataType written, DataType read) {
    if (written instanceof ArrayType stored && read instanceof ArrayType wanted) {
      return wanted.newElementType(anchoredType(stored.getElementType(), wanted.getElementType()));
    }
    if (written instanceof MapType stored && read instanceof MapType wanted) {
      return wanted.newKeyValueType(
          wanted.getKeyType(), anchoredType(stored.getValueType(), wanted.getValueType()));
    }
    if (!(written instanceof RowType stored && read instanceof RowType wanted)) {
      return read;
    }
    if (wanted.getFields().stream().anyMatch(field -> stored.containsField(field.id()))) {
      return anchored(stored, wanted);
    }
    List<DataField> fields = new ArrayList<>(wanted.getFields());
    // Its old name may be taken.
    stored.getFields().stream()
        .findFirst()
        .ifPresent(dropped -> fields.add(dropped.newName("_dropped_" + dropped.id())));
    return wanted.copy(fields);
  }
}
