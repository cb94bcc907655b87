package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** With K the keys in ΔL and ΔR, Δ(L ⟗ R) = L_new[K] ⟗ R_new[K] - L_old[K] ⟗ R_old[K]. */
final class FullJoin extends Joining {
  private FullJoin(
      Side left, Side right, Optional<Expression> condition, Optional<List<Attribute>> key) {
    super(left, right, FullOuter$.MODULE$, condition, key);
  }

  static FullJoin of(Side left, Side right, Optional<Expression> condition) {
    Optional<List<Attribute>> key = bothKeys(left, right);
    if (key.isEmpty()
        || Stream.of(left, right)
            .allMatch(
                side ->
                    side.node().shape.key().orElseThrow().stream()
                        .anyMatch(it -> !it.nullable()))) {
      return new FullJoin(left, right, condition, key);
    }
    // A key of nulls must differ from a side that is missing.
    Side markedLeft = marked(left);
    Side markedRight = marked(right);
    List<Attribute> marks =
        Stream.of(markedLeft, markedRight).map(side -> side.node().columns().get(0)).toList();
    return new FullJoin(
        markedLeft, markedRight, condition, key.map(it -> Columns.concat(it, marks)));
  }

  private static Side marked(Side side) {
    List<Alias> mark = List.of(Catalyst.alias(Literal.TrueLiteral(), "present"));
    return new Side(
        Projection.of(Columns.concat(mark, side.node().columns()), side.node(), true), side.keys());
  }

  @Override
  Optional<LogicalPlan> delta(Run run) {
    List<LogicalPlan> touched = new ArrayList<>();
    for (Side side : List.of(left, right)) {
      side.node()
          .stagedDelta(run)
          .ifPresent(delta -> touched.add(Columns.select(side.keys(), delta.plan())));
    }
    return Columns.sum(touched)
        .map(all -> KeySet.of(run, all, ViewPlans.columnsOf(all)))
        .map(
            keys ->
                Columns.difference(among(run, Version.NEW, keys), among(run, Version.OLD, keys)));
  }

  private LogicalPlan among(Run run, Version version, KeySet keys) {
    return join(left.rows(run, version, keys), right.rows(run, version, keys));
  }
}
