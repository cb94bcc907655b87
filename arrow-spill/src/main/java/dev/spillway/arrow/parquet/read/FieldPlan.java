package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.parquet.format.Damage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.format.parquet.ParquetListLayoutResolver;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.schema.GroupType;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageType;
import org.apache.paimon.shade.org.apache.parquet.schema.PrimitiveType;
import org.apache.paimon.shade.org.apache.parquet.schema.Type;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.types.VariantType;
import org.jspecify.annotations.Nullable;

/**
 * Which of a file's Parquet columns fills which of our columns. Fields are matched by id with the
 * schema that the file was written under, and from there by name, as Paimon does it.
 */
final class FieldPlan {
  final List<LeafReader> leaves = new ArrayList<>();

  /** The leaves that lie in no list, by today's names from the top down. */
  final Map<List<String>, Flat> flatLeaves = new HashMap<>();

  private final Set<Column> lacking = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<Column> columns;

  /** What has been entered, and still needs a leaf to take its levels from. */
  private final List<Nesting> unbuilt = new ArrayList<>();

  /** A column with one entry for each row. */
  record Flat(Window window, DataType type) {}

  /** A node of the Parquet schema, with its levels: see {@link Nesting}. */
  private record Place(
      Type type, List<String> path, int repetition, int present, int defined, List<String> names) {
    Place child(Type child, String name) {
      boolean repeats = child.isRepetition(Type.Repetition.REPEATED);
      int level = defined + (child.isRepetition(Type.Repetition.REQUIRED) ? 0 : 1);
      return new Place(
          child,
          with(path, child.getName()),
          repetition + (repeats ? 1 : 0),
          repeats ? level : present,
          level,
          with(names, name));
    }

    Place child(int index) {
      return child(type.asGroupType().getType(index), "");
    }

    int fields() {
      return type.isPrimitive() ? 0 : type.asGroupType().getFieldCount();
    }

    boolean repeats() {
      return type.isRepetition(Type.Repetition.REPEATED);
    }

    private static List<String> with(List<String> list, String last) {
      List<String> longer = new ArrayList<>(list);
      longer.add(last);
      return longer;
    }
  }

  private FieldPlan(List<Column> columns) {
    this.columns = columns;
  }

  /**
   * Null if a value would need more than widening, or is not laid out as Paimon's Java writer does
   * it.
   */
  static @Nullable FieldPlan of(
      RowType wanted, RowType written, MessageType schema, List<Column> columns) {
    FieldPlan plan = new FieldPlan(columns.subList(0, wanted.getFieldCount()));
    Place root = new Place(schema, List.of(), 0, 0, 0, List.of());
    return plan.matchFields(wanted, written, root, columns) ? plan : null;
  }

  /**
   * Gives nulls to the fields that the file lacks, and checks that the leaves agreed on the sizes:
   * every later access trusts them.
   */
  void complete(int rows) {
    for (Column column : columns) {
      complete(column, rows);
    }
  }

  private void complete(Column column, int rows) {
    if (!lacking.isEmpty() && lacking.contains(column)) {
      while (column.size() < rows) {
        column.appendNull();
      }
      return;
    }
    Damage.unless(column.size() == rows, "its columns disagree on the nesting of their values");
    for (Column child : column.children()) {
      complete(child, column instanceof ListColumn list ? list.offset(rows) : rows);
    }
  }

  private boolean matchFields(RowType wanted, RowType written, Place place, List<Column> targets) {
    GroupType group = place.type().asGroupType();
    for (int i = 0; i < wanted.getFieldCount(); i++) {
      DataField field = wanted.getFields().get(i);
      DataField old = written.containsField(field.id()) ? written.getField(field.id()) : null;
      if (old != null && group.containsField(old.name())) {
        Place child = place.child(group.getType(old.name()), field.name());
        if (child.repeats() || !match(field.type(), old.type(), child, targets.get(i))) {
          return false;
        }
      } else if (old == null || SpecialFields.isSystemField(old.id())) {
        lacking.add(targets.get(i));
      } else {
        return false;
      }
    }
    return true;
  }

  private boolean match(DataType wanted, DataType written, Place place, Column target) {
    if (target.children().isEmpty()) {
      return StoredForms.keepsValues(written, wanted)
          && matchLeaf(PhysicalType.heldAs(written), place, target);
    } else if (wanted.getTypeRoot() != written.getTypeRoot() || place.fields() == 0) {
      return false;
    }
    unbuilt.add(new Nesting(target, place.repetition(), place.present(), place.defined()));
    if (wanted instanceof RowType row) {
      boolean matched = matchFields(row, (RowType) written, place, target.children());
      if (!unbuilt.isEmpty()) {
        takeLevelsAlone(place);
      }
      return matched;
    } else if (wanted instanceof VariantType) {
      RowType parts =
          RowType.of(
              new DataField(0, "value", DataTypes.BYTES()),
              new DataField(1, "metadata", DataTypes.BYTES()));
      return place.fields() == 2 && matchFields(parts, parts, place, target.children());
    } else if (place.fields() != 1 || !place.child(0).repeats()) {
      return false;
    }
    Column elements = target.children().get(0);
    if (wanted instanceof ArrayType array) {
      Place element =
          ParquetListLayoutResolver.isThreeLevelList(place.type())
              ? place.child(0).child(0)
              : place.child(0);
      return ParquetListLayoutResolver.isList(place.type().asGroupType())
          && match(
              array.getElementType(), ((ArrayType) written).getElementType(), element, elements);
    }
    return matchEntries(
        PhysicalType.asMap(wanted), PhysicalType.asMap(written), place.child(0), elements);
  }

  private boolean matchEntries(MapType wanted, MapType written, Place entry, Column target) {
    unbuilt.add(new Nesting(target, entry.repetition(), entry.present(), entry.defined()));
    List<Column> parts = target.children();
    return entry.fields() == 2
        && !entry.child(0).repeats()
        && !entry.child(1).repeats()
        && match(wanted.getKeyType(), written.getKeyType(), entry.child(0), parts.get(0))
        && match(wanted.getValueType(), written.getValueType(), entry.child(1), parts.get(1));
  }

  private boolean matchLeaf(DataType type, Place place, Column target) {
    if (!place.type().isPrimitive()
        || !StoredForms.isStoredAsHeld(type, place.type().asPrimitiveType())) {
      return false;
    }
    LeafReader leaf = addLeaf(place, target);
    if (place.repetition() == 0) {
      flatLeaves.put(place.names(), new Flat(leaf.window, type));
    }
    return true;
  }

  /** The file has none of the struct's wanted fields, but any other shows where it is null. */
  private void takeLevelsAlone(Place struct) {
    Place leaf = struct;
    while (leaf.fields() > 0) {
      leaf = leaf.child(0);
    }
    Damage.unless(leaf.type().isPrimitive(), "its schema has an empty group");
    addLeaf(leaf, null);
  }

  private LeafReader addLeaf(Place place, @Nullable Column target) {
    PrimitiveType type = place.type().asPrimitiveType();
    ColumnDescriptor column =
        new ColumnDescriptor(
            place.path().toArray(String[]::new), type, place.repetition(), place.defined());
    LeafReader leaf = new LeafReader(column, target, place.present(), unbuilt);
    unbuilt.clear();
    leaves.add(leaf);
    return leaf;
  }
}
