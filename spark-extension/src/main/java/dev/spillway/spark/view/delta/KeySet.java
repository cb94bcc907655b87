package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * The distinct keys that a delta touches, with null as a key like any other. They narrow a read
 * twice: as literals, by which Paimon skips partitions, files and pages, and then as a broadcast.
 */
final class KeySet {
  private final Staged keys;
  private final List<KeyBounds> bounds;
  private final boolean exact;

  private KeySet(Staged keys, List<KeyBounds> bounds, boolean exact) {
    this.keys = keys;
    this.bounds = bounds;
    this.exact = exact;
  }

  /** With no values, the set holds every row. */
  static KeySet of(Run run, LogicalPlan rows, List<? extends Expression> values) {
    if (values.isEmpty()) {
      return new KeySet(new Staged(ViewPlans.values(List.of(), List.of()), 1), List.of(), false);
    }
    Staged keys = distinct(run, rows, values);
    if (!(keys.plan() instanceof LocalRelation local)) {
      return new KeySet(keys, KeyBounds.ofMany(run, keys.plan()), true);
    }
    return new KeySet(
        keys,
        IntStream.range(0, values.size())
            .mapToObj(i -> KeyBounds.of(Scala.list(local.data()), i, values.get(i).dataType()))
            .toList(),
        true);
  }

  static Staged distinct(Run run, LogicalPlan rows, List<? extends Expression> values) {
    LogicalPlan selected = Columns.select(values, rows);
    List<Attribute> columns = ViewPlans.columnsOf(selected);
    if (!Run.isLocal(selected)) {
      return run.stage(ViewPlans.aggregate(columns, List.of(), selected));
    }
    List<InternalRow> keys =
        Scala.list(((LocalRelation) run.stage(selected).plan()).data()).stream()
            .distinct()
            .toList();
    return new Staged(ViewPlans.values(columns, keys), keys.size());
  }

  /** The same for a reader that drops other rows by itself, which saves the broadcast. */
  KeySet asHint() {
    return new KeySet(keys, bounds, false);
  }

  /** Only the rows with these keys. */
  KeySet exactly() {
    return new KeySet(keys, bounds, true);
  }

  /** The rows in which these values are among the keys. */
  LogicalPlan restrict(LogicalPlan rows, List<? extends Expression> values) {
    if (values.isEmpty()) {
      return rows;
    }
    if (!keys.hasRows()) {
      return ViewPlans.values(ViewPlans.columnsOf(rows), List.of());
    }
    LogicalPlan set = Columns.select(ViewPlans.columnsOf(keys.plan()), keys.plan());
    List<Expression> within = new ArrayList<>();
    List<Expression> equal = new ArrayList<>();
    for (int i = 0; i < values.size(); i++) {
      Expression value = values.get(i);
      Attribute key = set.output().apply(i);
      within.add(bounds.get(i).test(value));
      equal.add(bounds.get(i).hasNull() ? new EqualNullSafe(value, key) : new EqualTo(value, key));
    }
    LogicalPlan near = new Filter(Columns.all(within), rows);
    boolean listed = values.size() == 1 && bounds.get(0).isExact();
    return exact && !listed
        ? ViewPlans.join(
            near, false, set, keys.isSmall(), LeftSemi$.MODULE$, Optional.of(Columns.all(equal)))
        : near;
  }
}
