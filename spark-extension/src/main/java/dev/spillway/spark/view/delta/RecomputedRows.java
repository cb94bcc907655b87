package dev.spillway.spark.view.delta;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * With K the touched keys, Δ = Q_new[K] - stored[K]. The old rows are read and not worked out,
 * which halves the work for an aggregate, and suits values that would come out otherwise a second
 * time.
 */
final class RecomputedRows extends Storage {
  private final Node root;
  private final List<Attribute> key;
  private final List<Integer> keyPlaces;

  RecomputedRows(Node root, Layout layout) {
    super(layout);
    this.root = root;
    this.key = root.shape.key().orElseThrow();
    this.keyPlaces = layout.keyBy(key);
  }

  @Override
  LogicalPlan rows(Run run) {
    return layout.over(root.rows(run, Version.NEW), List.of());
  }

  @Override
  Optional<Staged> delta(Run run, Stored stored) {
    List<Attribute> columns = layout.columns();
    return root.touchedKeys(run)
        .map(
            keys ->
                run.net(
                    Columns.difference(
                        layout.over(root.rows(run, Version.NEW, List.copyOf(key), keys), List.of()),
                        keys.restrict(
                            stored.rows(columns), keyPlaces.stream().map(columns::get).toList()))));
  }

  @Override
  Estimate estimate(Run run, Stored stored) {
    double rows = Math.max(1, stored.records());
    return groupingUnder(root)
        .map(grouping -> grouping.child.estimate(run).grouped(grouping.keys, rows, 1))
        .orElseGet(() -> root.estimate(run))
        .written(rows);
  }
}
