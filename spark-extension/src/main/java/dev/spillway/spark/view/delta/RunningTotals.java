package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;

/**
 * Counts, exact sums and extremes by group: the delta is added to what is stored. A group goes when
 * its count is 0. One that may have lost its extreme, or whose sum overflows, is computed again.
 */
final class RunningTotals extends Storage {
  /** Up to this size, merging all stored groups costs less than a broadcast that picks some. */
  private static final long FEW_GROUPS = 10_000;

  private final Grouping grouping;

  /** The first is the count of rows. */
  private final List<Alias> totals;

  /** Where the table has the keys, and then the totals. */
  private final List<Integer> places;

  private RunningTotals(Grouping grouping, Layout layout) {
    super(layout);
    this.grouping = grouping;
    this.totals = Total.neededFor(grouping.aggregates);
    this.places = new ArrayList<>(layout.keyBy(grouping.keys));
    totals.forEach(total -> places.add(layout.store(total.toAttribute(), "total")));
  }

  /** Empty under HAVING, since a group that it hides has no stored totals. */
  static Optional<Storage> tryFor(
      Node root, List<Attribute> named, List<Attribute> visible, List<String> partitionKeys) {
    Node node = root;
    List<Expression> values = List.copyOf(visible);
    for (; node instanceof Projection projection; node = projection.child) {
      values = projection.inChild(values).orElseThrow();
    }
    var layout = new Layout(named, values, partitionKeys);
    if (node instanceof Grouping grouping
        && grouping.shape.isSteady()
        && grouping.child.shape.isSteady()
        && grouping.aggregates.stream().allMatch(it -> Aggregates.isRunning(it.child()))
        && Columns.suffice(grouping.keys, layout.partitionValues())) {
      return Optional.of(new RunningTotals(grouping, layout));
    }
    return Optional.empty();
  }

  @Override
  LogicalPlan rows(Run run) {
    return layout.over(totalsOf(grouping.child.rows(run, Version.NEW)), List.of());
  }

  @Override
  Optional<Staged> delta(Run run, Stored stored) {
    return grouping
        .child
        .stagedDelta(run)
        .map(delta -> apply(run, run.stage(merged(run, stored, delta)).plan()));
  }

  @Override
  Estimate estimate(Run run, Stored stored) {
    double groups = Math.max(1, stored.records());
    return grouping.child.estimate(run).added(groups).written(groups);
  }

  private LogicalPlan totalsOf(LogicalPlan rows) {
    return ViewPlans.aggregate(grouping.keys, totals, rows);
  }

  /**
   * The groups that change: the keys and totals as the layout knows them, then whether in doubt.
   */
  private LogicalPlan merged(Run run, Stored stored, Staged delta) {
    List<Attribute> columns = layout.columns();
    List<Attribute> held = places.stream().map(columns::get).toList();
    int keys = grouping.keys.size();
    KeySet touched = KeySet.of(run, delta.plan(), grouping.keys);
    boolean few = stored.records() <= FEW_GROUPS;
    LogicalPlan before =
        (few ? touched.asHint() : touched).restrict(stored.rows(columns), held.subList(0, keys));

    List<Expression> changes = new ArrayList<>(grouping.keys);
    totals.forEach(total -> changes.add(Total.ofRow(total)));
    changes.add(Columns.last(delta.plan()));
    LogicalPlan both =
        ViewPlans.union(
            List.of(
                Columns.select(Columns.concat(held, List.of(ViewPlans.literal(0))), before),
                Columns.select(changes, delta.plan())));
    List<Attribute> input = ViewPlans.columnsOf(both);

    var merge =
        new Total.Merge(totals, input.subList(keys, keys + totals.size()), Columns.last(both));
    List<NamedExpression> results = new ArrayList<>();
    for (int i = 0; i < keys; i++) {
      results.add(ViewPlans.aliasAs(input.get(i), grouping.keys.get(i)));
    }
    for (int i = 0; i < totals.size(); i++) {
      results.add(ViewPlans.aliasAs(merge.next(i), totals.get(i).toAttribute()));
    }
    results.add(Catalyst.alias(merge.isInDoubt(), "doubt"));
    Expression differs = merge.differs();
    // One task needs no shuffle.
    LogicalPlan gathered = few && delta.isSmall() ? new Repartition(1, false, both) : both;
    // Staged first: the driver evaluates the rest in less time than Spark takes to plan it.
    Staged sums =
        run.stage(ViewPlans.aggregate(input.subList(0, keys), merge.aggregates(), gathered));
    return Catalyst.project(results, new Filter(differs, sums.plan()));
  }

  private Staged apply(Run run, LogicalPlan merged) {
    Attribute inDoubt = Columns.last(merged);
    LogicalPlan sure = asDelta(new Filter(new Not(inDoubt), merged));
    Staged doubted = run.stage(new Filter(inDoubt, merged));
    if (!doubted.hasRows()) {
      return run.stage(sure);
    }
    KeySet keys = KeySet.of(run, doubted.plan(), grouping.keys);
    LogicalPlan again = totalsOf(grouping.child.rows(run, Version.NEW, grouping.groups, keys));
    return run.stage(ViewPlans.union(List.of(sure, asDelta(again))));
  }

  /** An emptied group gives only its key, since its other columns may divide by its count. */
  private LogicalPlan asDelta(LogicalPlan groups) {
    Expression stays =
        grouping.keys.isEmpty()
            ? Literal.TrueLiteral()
            : new GreaterThan(totals.get(0).toAttribute(), ViewPlans.literal(0L));
    List<Expression> values = new ArrayList<>();
    for (Expression value : layout.values()) {
      values.add(
          layout.keyPlaces().contains(values.size())
              ? value
              : new If(stays, value, Columns.nullOf(value)));
    }
    values.add(new If(stays, ViewPlans.literal(1), ViewPlans.literal(-1)));
    return Columns.select(values, groups);
  }
}
