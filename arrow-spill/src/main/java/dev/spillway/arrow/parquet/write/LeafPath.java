package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PhysicalType;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;

/** The way from a top-level column down to one Parquet leaf. */
record LeafPath(List<Step> steps, PhysicalType form) {
  /**
   * One column on the way.
   *
   * @param child its position in the batch, or among its parent's children
   */
  record Step(int child, boolean optional, String name) {}

  /** All the leaves of a row type, in Parquet's order. */
  static List<LeafPath> of(RowType type) {
    List<LeafPath> leaves = new ArrayList<>();
    for (int i = 0; i < type.getFieldCount(); i++) {
      collect(List.of(), i, type.getFields().get(i).name(), type.getTypeAt(i), leaves);
    }
    return leaves;
  }

  private static void collect(
      List<Step> above, int child, String name, DataType type, List<LeafPath> leaves) {
    List<Step> steps = new ArrayList<>(above);
    steps.add(new Step(child, type.isNullable(), name));
    List<DataType> children = PhysicalType.childTypes(type);
    if (children.isEmpty()) {
      leaves.add(new LeafPath(List.copyOf(steps), PhysicalType.of(type)));
    }
    for (int i = 0; i < children.size(); i++) {
      String childName =
          type instanceof RowType row ? name + "." + row.getFields().get(i).name() : name + "[]";
      collect(steps, i, childName, children.get(i), leaves);
    }
  }

  Column root(Batch batch) {
    return batch.column(steps.get(0).child());
  }

  Column leaf(Column root) {
    Column column = root;
    for (int i = 1; i < steps.size(); i++) {
      column = column.children().get(steps.get(i).child());
    }
    return column;
  }

  /** At least as many as the level entries of these rows: one for each row and each element. */
  long entries(Column root, int from, int to) {
    Column column = root;
    int first = from;
    int end = to;
    long entries = (long) to - from;
    for (int i = 1; i < steps.size(); i++) {
      if (column instanceof ListColumn list) {
        first = list.offset(first);
        end = list.offset(end);
        entries += end - first;
      }
      column = column.children().get(steps.get(i).child());
    }
    return entries;
  }

  /** Where the leaf values of this row start. */
  int leafPosition(Column root, int row) {
    Column column = root;
    int position = row;
    for (int i = 1; i < steps.size(); i++) {
      if (column instanceof ListColumn list) {
        position = list.offset(position);
      }
      column = column.children().get(steps.get(i).child());
    }
    return position;
  }
}
