package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.Cross$;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Δ(L ⋈ R) = ΔL ⋈ R_new + L_old ⋈ ΔR. */
final class InnerJoin extends Joining {
  InnerJoin(Side left, Side right, Optional<Expression> condition) {
    super(
        left,
        right,
        condition.isPresent() ? Inner$.MODULE$ : Cross$.MODULE$,
        condition,
        keyOf(left, right));
  }

  private static Optional<List<Attribute>> keyOf(Side left, Side right) {
    if (right.isUnique()) {
      return left.node().shape.key();
    }
    return left.isUnique() ? right.node().shape.key() : bothKeys(left, right);
  }

  /** The side that has the values is read first, so that the other is never shuffled whole. */
  @Override
  LogicalPlan rows(Run run, Version version, List<Expression> values, KeySet keys) {
    if (!values.isEmpty() && Columns.suffice(left.node().columns(), values)) {
      return fromLeft(
          run, run.stage(left.node().rows(run, version, values, keys.exactly())), version);
    } else if (!values.isEmpty() && Columns.suffice(right.node().columns(), values)) {
      return fromRight(
          run, run.stage(right.node().rows(run, version, values, keys.exactly())), version);
    }
    return super.rows(run, version, values, keys);
  }

  @Override
  Optional<LogicalPlan> delta(Run run) {
    List<LogicalPlan> terms = new ArrayList<>();
    left.node()
        .stagedDelta(run)
        .ifPresent(it -> terms.add(withSignOf(it, fromLeft(run, it, Version.NEW))));
    right
        .node()
        .stagedDelta(run)
        .ifPresent(it -> terms.add(withSignOf(it, fromRight(run, it, Version.OLD))));
    return Columns.sum(terms);
  }

  private LogicalPlan fromLeft(Run run, Staged rows, Version version) {
    LogicalPlan matches = right.rows(run, version, left.keysOf(run, rows).asHint());
    return ViewPlans.join(rows.plan(), rows.isSmall(), matches, false, type, condition);
  }

  private LogicalPlan fromRight(Run run, Staged rows, Version version) {
    LogicalPlan matches = left.rows(run, version, right.keysOf(run, rows).asHint());
    return ViewPlans.join(matches, false, rows.plan(), rows.isSmall(), type, condition);
  }
}
