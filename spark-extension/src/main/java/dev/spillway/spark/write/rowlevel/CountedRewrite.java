package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import scala.collection.immutable.Seq;

/**
 * Spark's copy-on-write plan does not tell changed rows from the rest. This makes it count them.
 */
record CountedRewrite(ReplaceData plan, RowCounts counts) {
  LogicalPlan apply() {
    return plan.mapChildren(
        query ->
            switch (plan.operation().command()) {
              case DELETE -> atScan(query, RowKind.DELETE);
              case UPDATE -> atScan(query, RowKind.UPDATE_AFTER);
              case MERGE -> atClauses(query);
            });
  }

  /** An UPDATE with a subquery reads the table twice. The first reading counts. */
  private LogicalPlan atScan(LogicalPlan query, RowKind kind) {
    if (query.children().isEmpty()) {
      return counts.counting(
          new If(plan.condition(), RowCounts.literal(kind), RowCounts.UNCHANGED), query);
    }
    List<LogicalPlan> children = new ArrayList<>(Scala.list(query.children()));
    children.set(0, atScan(children.get(0), kind));
    return query.withNewChildren(Scala.seq(children));
  }

  private LogicalPlan atClauses(LogicalPlan query) {
    if (!(query instanceof MergeRows merge)) {
      return query.mapChildren(this::atClauses);
    }
    return PlanCopies.withInstructions(
        merge,
        counted(merge.matchedInstructions(), RowKind.UPDATE_AFTER),
        counted(merge.notMatchedInstructions(), RowKind.INSERT),
        counted(merge.notMatchedBySourceInstructions(), RowKind.UPDATE_AFTER));
  }

  /** The last instruction for a target row carries it over. */
  private Seq<Instruction> counted(Seq<Instruction> instructions, RowKind kept) {
    List<Instruction> all = new ArrayList<>(Scala.list(instructions));
    for (int i = 0; i < all.size() - (kept == RowKind.INSERT ? 0 : 1); i++) {
      Instruction instruction = all.get(i);
      RowKind kind = instruction instanceof MergeRows.Discard ? RowKind.DELETE : kept;
      List<Expression> parts = new ArrayList<>(Scala.list(((Expression) instruction).children()));
      parts.set(
          0,
          new If(
              instruction.condition(),
              counts.counting(RowCounts.literal(kind)),
              Literal.FalseLiteral()));
      all.set(i, (Instruction) ((Expression) instruction).withNewChildren(Scala.seq(parts)));
    }
    return Scala.seq(all);
  }
}
