package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.types.DataTypes;
import scala.collection.immutable.Seq;

/**
 * An updated row is written with a null sequence number, for which its commit gives a new one. In a
 * statement that names a metadata column, Spark carries the old number over. This nulls it.
 */
final class SequenceReset {
  private static final Literal NONE = new Literal(null, DataTypes.LongType);

  private SequenceReset() {}

  static ReplaceData of(ReplaceData plan) {
    return positionIn(((LogicalPlan) plan.originalTable()).output()) < 0
        ? plan
        : (ReplaceData) plan.mapChildren(SequenceReset::reset);
  }

  private static LogicalPlan reset(LogicalPlan query) {
    int position = positionIn(query.output());
    if (query instanceof MergeRows merge) {
      return PlanCopies.withInstructions(
          merge,
          reset(merge.matchedInstructions(), position),
          merge.notMatchedInstructions(),
          reset(merge.notMatchedBySourceInstructions(), position));
    } else if (query instanceof Project project
        && project.projectList().apply(position) instanceof Alias column
        && column.child() instanceof If update) {
      Expression value = new If(update.predicate(), NONE, update.falseValue());
      return project.mapExpressions(
          it -> it.equals(column) ? column.withNewChildren(Scala.seqOf(value)) : it);
    }
    return query instanceof Project || query instanceof Union
        ? query.mapChildren(SequenceReset::reset)
        : query;
  }

  /** The last instruction for a target row carries it over. */
  private static Seq<Instruction> reset(Seq<Instruction> instructions, int position) {
    List<Instruction> all = new ArrayList<>(Scala.list(instructions));
    for (int i = 0; i < all.size() - 1; i++) {
      if (!(all.get(i) instanceof MergeRows.Discard)) {
        var keep = (Expression) all.get(i);
        List<Expression> conditionAndRow = new ArrayList<>(Scala.list(keep.children()));
        conditionAndRow.set(1 + position, NONE);
        all.set(i, (Instruction) keep.withNewChildren(Scala.seq(conditionAndRow)));
      }
    }
    return Scala.seq(all);
  }

  private static int positionIn(Seq<Attribute> columns) {
    return Scala.list(columns).stream().map(Attribute::name).toList().indexOf(Rows.SEQUENCE);
  }
}
