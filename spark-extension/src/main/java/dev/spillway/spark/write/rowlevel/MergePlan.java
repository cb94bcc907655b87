package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.InsertAction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction;
import org.apache.spark.sql.catalyst.plans.logical.UpdateAction;
import scala.Option;
import scala.collection.immutable.Seq;

/** A MERGE's condition and clauses. */
record MergePlan(MergeIntoPaimonTable command) {
  /** What to emit for a target row and a source row that match, and for each one left alone. */
  record Clauses(
      List<Instruction> matched, List<Instruction> sourceOnly, List<Instruction> targetOnly) {}

  /** The statement's clauses, each of which emits {@code row} of its action, or nothing. */
  Clauses clauses(Function<MergeAction, Optional<List<Expression>>> row) {
    return new Clauses(
        instructions(command.matchedActions(), row),
        instructions(command.notMatchedActions(), row),
        instructions(command.notMatchedBySourceActions(), row));
  }

  Stream<MergeAction> actions() {
    return Stream.of(
            command.matchedActions(),
            command.notMatchedActions(),
            command.notMatchedBySourceActions())
        .flatMap(actions -> Scala.list(actions).stream());
  }

  /** The table's columns after an action. For a DELETE, those are the old ones. */
  List<Expression> values(MergeAction action) {
    if (action instanceof UpdateAction update) {
      return values(update.assignments());
    }
    return action instanceof InsertAction insert ? values(insert.assignments()) : oldValues();
  }

  List<Expression> oldValues() {
    return Rows.columns(command.table(), command.targetTable());
  }

  /** What every target row that the statement can change, or that can match, satisfies. */
  Expression targetCondition() {
    Option<Expression> onTarget =
        command.getExpressionOnlyRelated(command.mergeCondition(), command.targetTable());
    return onTarget.isDefined() && !changesUnmatchedRows() ? onTarget.get() : Literal.TrueLiteral();
  }

  LogicalPlan narrowed(LogicalPlan target) {
    return new Filter(targetCondition(), target);
  }

  boolean changesUnmatchedRows() {
    return command.notMatchedBySourceActions().nonEmpty();
  }

  boolean deletes() {
    return actions().anyMatch(DeleteAction.class::isInstance);
  }

  /** The source or the target, with only the columns that the statement reads. */
  LogicalPlan usedColumns(LogicalPlan side) {
    Stream<Expression> conditions =
        actions().flatMap(action -> Scala.optional(action.condition()).stream());
    Stream<Expression> values = actions().flatMap(action -> values(action).stream());
    AttributeSet used =
        Stream.concat(conditions, values)
            .map(Expression::references)
            .reduce(command.mergeCondition().references(), AttributeSet::$plus$plus);
    return Catalyst.project(
        Scala.list(side.output()).stream().filter(used::contains).toList(), side);
  }

  private List<Expression> values(Seq<Assignment> assignments) {
    return Scala.list(assignments).stream()
        .limit(command.table().rowType().getFieldCount())
        .map(Assignment::value)
        .toList();
  }

  private static List<Instruction> instructions(
      Seq<MergeAction> actions, Function<MergeAction, Optional<List<Expression>>> row) {
    List<Instruction> instructions = new ArrayList<>();
    for (MergeAction action : Scala.list(actions)) {
      Expression when = Scala.optional(action.condition()).orElse(Literal.TrueLiteral());
      instructions.add(
          row.apply(action)
              .map(values -> Catalyst.keep(when, values))
              .orElseGet(() -> new MergeRows.Discard(when)));
    }
    return instructions;
  }
}
