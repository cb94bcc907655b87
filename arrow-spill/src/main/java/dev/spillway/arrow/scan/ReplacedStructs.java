package dev.spillway.arrow.scan;

import dev.spillway.arrow.ColumnarErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FallbackReadFileStoreTable;
import org.apache.paimon.table.FallbackReadFileStoreTable.FallbackSplit;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.QueryAuthSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;

/**
 * Structs that have lost every field that a file stores for them. Paimon's reader takes such a
 * struct, or the array or map around it, for null, and its compaction stores that.
 */
public final class ReplacedStructs {
  private ReplacedStructs() {}

  /** The first column that has one at any depth. */
  public static Optional<DataField> between(RowType written, RowType read) {
    return read.getFields().stream()
        .filter(column -> !anchored(written, column).equals(column))
        .findFirst();
  }

  /** For a split that Paimon reads whole, where the files cannot each have their own type. */
  static void refuseIn(FileStoreTable table, Split split, List<String> columns) {
    if (table instanceof FallbackReadFileStoreTable branches
        && split instanceof FallbackSplit either) {
      refuseIn(
          either.isFallback() ? branches.other() : branches.wrapped(), either.wrapped(), columns);
    } else if (split instanceof QueryAuthSplit masked) {
      refuseIn(table, masked.split(), columns);
    } else if (split instanceof DataSplit data) {
      RowType read = table.rowType().project(columns);
      Optional<DataField> column =
          data.dataFiles().stream()
              .map(DataFileMeta::schemaId)
              .distinct()
              .filter(id -> id != table.schema().id())
              .flatMap(
                  id -> between(table.schemaManager().schema(id).logicalRowType(), read).stream())
              .findFirst();
      if (column.isPresent()) {
        throw ColumnarErrors.replacedStruct(table.fullName(), column.get().name());
      }
    }
  }

  /** Gives each such struct a dropped field back, by which Paimon's reader finds its rows. */
  static RowType anchored(RowType written, RowType read) {
    return read.copy(read.getFields().stream().map(field -> anchored(written, field)).toList());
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
