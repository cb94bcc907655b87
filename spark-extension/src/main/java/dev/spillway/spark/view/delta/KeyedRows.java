package dev.spillway.spark.view.delta;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Rows under the key that the query gives them. The query's delta is the table's. */
final class KeyedRows extends Storage {
  private final Node root;

  KeyedRows(Node root, Layout layout) {
    super(layout);
    this.root = root;
    layout.keyBy(root.shape.key().orElseThrow());
  }

  @Override
  LogicalPlan rows(Run run) {
    return layout.over(root.rows(run, Version.NEW), List.of());
  }

  @Override
  Optional<Staged> delta(Run run, Stored stored) {
    return root.delta(run).map(delta -> run.net(layout.over(delta, List.of(Columns.last(delta)))));
  }

  @Override
  Estimate estimate(Run run, Stored stored) {
    return root.estimate(run).written(stored.records());
  }
}
