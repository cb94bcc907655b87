package dev.spillway.spark.view.delta;

import dev.spillway.SpillwayException;
import dev.spillway.spark.shim.ViewPlans;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;

/**
 * Rows that have no key and may repeat. Each is stored under its hash and a copy number. A refresh
 * numbers its copies above all earlier ones, so only deletes have to look at what is stored.
 */
final class CountedRows extends Storage {
  private final Node root;
  private final List<Expression> hashed;
  private final int hash;
  private final int copy;

  CountedRows(Node root, Layout layout) {
    super(layout);
    this.root = root;
    this.hash = layout.add(RowHash.of(layout.values()), "hash");
    this.hashed = List.copyOf(layout.values());
    this.copy = layout.add(ViewPlans.column("copy", DataTypes.LongType, false), "copy");
    layout.addToKey(hash);
    layout.addToKey(copy);
  }

  @Override
  LogicalPlan rows(Run run) {
    return withCopyNumbers(Columns.select(hashed, root.rows(run, Version.NEW)), 0);
  }

  @Override
  Optional<Staged> delta(Run run, Stored stored) {
    return root.delta(run)
        .map(
            delta ->
                run.net(
                    Columns.select(Columns.concat(hashed, List.of(Columns.last(delta))), delta)))
        .filter(Staged::hasRows)
        .map(delta -> apply(run, stored, delta.plan()));
  }

  @Override
  Estimate estimate(Run run, Stored stored) {
    return root.estimate(run).counted(stored.records()).written(stored.records());
  }

  private Staged apply(Run run, Stored stored, LogicalPlan delta) {
    Expression comes = Columns.comes(Columns.last(delta));
    LogicalPlan added =
        Columns.signed(
            withCopyNumbers(new Filter(comes, delta), stored.snapshot() << Integer.SIZE), 1);
    Staged gone = run.stage(new Filter(new Not(comes), delta));
    if (!gone.hasRows()) {
      return run.stage(added);
    }
    Staged found = run.stage(copiesOf(run, stored, gone.plan()));
    if (found.count() != gone.count()) {
      throw new SpillwayException("The view lacks rows that its sources had");
    }
    return run.stage(ViewPlans.union(List.of(added, Columns.signed(found.plan(), -1))));
  }

  /** The primary keys of as many stored copies of each row as go. */
  private LogicalPlan copiesOf(Run run, Stored stored, LogicalPlan gone) {
    List<Attribute> columns = layout.columns();
    List<Integer> key = layout.keyPlaces();
    List<Integer> known = key.stream().filter(place -> place != copy).toList();
    KeySet rows = KeySet.of(run, gone, known.stream().map(ViewPlans.columnsOf(gone)::get).toList());
    LogicalPlan copies =
        ViewPlans.numbered(
            columns.get(hash),
            columns.get(copy),
            rows.restrict(stored.rows(columns), known.stream().map(columns::get).toList()));
    Attribute goneHash = gone.output().apply(hash);
    LogicalPlan counts =
        ViewPlans.aggregate(
            List.of(goneHash), Columns.named(List.of(Aggregates.count(goneHash))), gone);
    Expression goes =
        new And(
            new EqualTo(columns.get(hash), goneHash),
            new LessThanOrEqual(
                ViewPlans.tryCast(Columns.last(copies), DataTypes.LongType), Columns.last(counts)));
    return Columns.select(
        IntStream.range(0, columns.size())
            .mapToObj(i -> key.contains(i) ? columns.get(i) : Columns.nullOf(columns.get(i)))
            .toList(),
        ViewPlans.join(copies, false, counts, false, LeftSemi$.MODULE$, Optional.of(goes)));
  }

  private LogicalPlan withCopyNumbers(LogicalPlan rows, long above) {
    List<Attribute> columns = ViewPlans.columnsOf(rows).subList(0, copy);
    LogicalPlan numbered = ViewPlans.numbered(columns.get(hash), columns.get(hash), rows);
    Expression number =
        new Add(
            ViewPlans.tryCast(Columns.last(numbered), DataTypes.LongType),
            ViewPlans.literal(above));
    return Columns.select(Columns.concat(columns, List.of(number)), numbered);
  }
}
