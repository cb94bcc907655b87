package dev.spillway.spark.view.delta;

import dev.spillway.spark.view.Source;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * How a query's rows are kept in a table with a primary key, and how its delta is applied there.
 */
abstract class Storage {
  /** The view's table, at the snapshot that the refresh starts from. */
  record Stored(FileStoreTable table, long snapshot, double records) {
    LogicalPlan rows(List<Attribute> columns) {
      return Source.rows(table, snapshot, columns);
    }
  }

  final Layout layout;

  Storage(Layout layout) {
    this.layout = layout;
  }

  /**
   * Chooses the storage.
   *
   * @param named the query's columns
   * @param visible the same among the root's
   */
  static Storage of(
      Node root, List<Attribute> named, List<Attribute> visible, List<String> partitionKeys) {
    var layout = new Layout(named, visible, partitionKeys);
    if (root.shape.key().isEmpty()) {
      root.shape.requireSteady(visible, "has no key, and gives");
      return new CountedRows(root, layout);
    }
    return RunningTotals.tryFor(root, named, visible, partitionKeys)
        .orElseGet(
            () ->
                root.shape.isSteady() && groupingUnder(root).isEmpty()
                    ? new KeyedRows(root, layout)
                    : new RecomputedRows(root, layout));
  }

  /** The aggregate that only filters and projections follow, if there is one. */
  static Optional<Grouping> groupingUnder(Node node) {
    if (node instanceof Projection || node instanceof Selection) {
      return groupingUnder(((RowWise) node).child);
    }
    return node instanceof Grouping grouping ? Optional.of(grouping) : Optional.empty();
  }

  /** All of the table's rows. */
  abstract LogicalPlan rows(Run run);

  /** A delta of the table. Of a row that goes, only the primary key counts. One that comes wins. */
  abstract Optional<Staged> delta(Run run, Stored stored);

  abstract Estimate estimate(Run run, Stored stored);
}
