package dev.spillway.spark.view.delta;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * A join that decides on each left row by itself: left outer, semi, anti, and those of subqueries.
 * With K the keys in ΔR, Δ(L ⟕ R) = ΔL ⟕ R_new + L_old[K] ⟕ R_new[K] - L_old[K] ⟕ R_old[K].
 */
final class LeftJoin extends Joining {
  LeftJoin(Side left, Side right, JoinType type, Optional<Expression> condition) {
    super(
        left,
        right,
        type,
        condition,
        repeatsLeft(type, right) ? bothKeys(left, right) : left.node().shape.key());
  }

  private static boolean repeatsLeft(JoinType type, Side right) {
    return type.equals(LeftOuter$.MODULE$) && !right.isUnique();
  }

  @Override
  LogicalPlan rows(Run run, Version version, List<Expression> values, KeySet keys) {
    if (values.isEmpty() || !Columns.suffice(left.node().columns(), values)) {
      return super.rows(run, version, values, keys);
    }
    return fromLeft(
        run, run.stage(left.node().rows(run, version, values, keys.exactly())), version);
  }

  @Override
  Optional<LogicalPlan> delta(Run run) {
    List<LogicalPlan> terms = new ArrayList<>();
    left.node()
        .stagedDelta(run)
        .ifPresent(it -> terms.add(withSignOf(it, fromLeft(run, it, Version.NEW))));
    Optional<Staged> changed = right.node().stagedDelta(run);
    if (changed.isPresent()) {
      KeySet keys = right.keysOf(run, changed.get());
      Staged kept = run.stage(left.rows(run, Version.OLD, keys));
      if (kept.hasRows()) {
        terms.add(
            Columns.difference(
                join(kept.plan(), right.rows(run, Version.NEW, keys)),
                join(kept.plan(), right.rows(run, Version.OLD, keys))));
      }
    }
    return Columns.sum(terms);
  }

  private LogicalPlan fromLeft(Run run, Staged rows, Version version) {
    return join(rows.plan(), right.rows(run, version, left.keysOf(run, rows)));
  }
}
