package dev.spillway.changelog.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;

/** Changes of columns, at the top and inside structs, arrays and maps, that a read can cross. */
final class RandomDdl {
  /** Options name these, so they keep their names. */
  private static final Set<String> FIXED = Set.of("v", "s", "ts");

  private record Struct(int columnId, List<String> path, List<DataField> fields) {
    String[] pathOf(String field) {
      return Stream.concat(path.stream(), Stream.of(field)).toArray(String[]::new);
    }
  }

  private final Random random;
  private final List<String> prefixes;
  private final Set<Integer> shrunkColumns = new HashSet<>();
  private int names;

  /** Whether a field id has been freed, which a replacement of the table could use again. */
  boolean hasDropped;

  RandomDdl(Random random, boolean awkward) {
    this.prefixes = awkward ? List.of("c.", "c ", "é-") : List.of("c");
    this.random = random;
  }

  SchemaChange next(RowType type) {
    List<Struct> structs = new ArrayList<>();
    structs.add(new Struct(-1, List.of(), type.getFields().subList(2, type.getFieldCount())));
    for (DataField column : type.getFields()) {
      if (column.type() instanceof RowType row) {
        structs.add(new Struct(column.id(), List.of(column.name()), row.getFields()));
      } else if (column.type() instanceof ArrayType array) {
        structs.add(inside(column, "element", array.getElementType()));
      } else if (column.type() instanceof MapType map) {
        structs.add(inside(column, "value", map.getValueType()));
      }
    }
    Struct struct = structs.get(random.nextBoolean() ? 0 : random.nextInt(structs.size()));
    DataField field = struct.fields.get(random.nextInt(struct.fields.size()));
    String[] path = struct.pathOf(field.name());
    DataType wider = wider(field);
    int choice = random.nextInt(4);
    if (choice == 0 && wider != null) {
      return SchemaChange.updateColumnType(path, wider, true);
    }
    if (choice == 1 && !FIXED.contains(field.name())) {
      return SchemaChange.renameColumn(path, newName());
    }
    if (choice == 2 && !FIXED.contains(field.name()) && mayShrink(struct)) {
      hasDropped = true;
      shrunkColumns.add(struct.columnId);
      return SchemaChange.dropColumn(path);
    }
    return SchemaChange.addColumn(struct.pathOf(newName()), DataTypes.INT(), null, null);
  }

  /**
   * A nested struct keeps one of the two fields that it began with. Time travel is no oracle for a
   * file that has none of a struct's fields, since Paimon reads that struct as null.
   */
  private boolean mayShrink(Struct struct) {
    return struct.path.isEmpty() || !shrunkColumns.contains(struct.columnId);
  }

  private String newName() {
    return prefixes.get(random.nextInt(prefixes.size())) + names++;
  }

  private static Struct inside(DataField column, String step, DataType struct) {
    return new Struct(column.id(), List.of(column.name(), step), ((RowType) struct).getFields());
  }

  private static DataType wider(DataField field) {
    return switch (field.type().getTypeRoot()) {
      case INTEGER -> DataTypes.BIGINT();
      case BIGINT -> FIXED.contains(field.name()) ? DataTypes.DECIMAL(30, 0) : DataTypes.DOUBLE();
      default -> null;
    };
  }
}
