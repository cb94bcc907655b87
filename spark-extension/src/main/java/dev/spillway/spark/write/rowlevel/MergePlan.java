package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Catalyst.JoinKey;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.InsertAction;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction;
import org.apache.spark.sql.catalyst.plans.logical.NO_BROADCAST_AND_REPLICATION$;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.UpdateAction;
import scala.Option;
import scala.collection.immutable.Seq;

/** Builds the one join of a MERGE, and applies its clauses to the joined rows. */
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

  /** The equalities of the ON condition, with the target on the left. */
  List<JoinKey> keys() {
    return Catalyst.keysOf(join(command.targetTable(), command.sourceTable(), "inner"));
  }

  Join join(LogicalPlan target, LogicalPlan source, String type) {
    return new Join(
        target,
        source,
        JoinType.apply(type),
        Option.apply(command.mergeCondition()),
        JoinHint.NONE());
  }

  /**
   * The rows that the clauses emit. With a clause for matches, the plan fails on a target row that
   * has two. Spark reads only the columns that the clauses and the condition use.
   *
   * @param extras the names of the columns after the table's
   */
  LogicalPlan rows(LogicalPlan target, LogicalPlan source, Clauses clauses, Attribute... extras) {
    boolean checked = !clauses.matched().isEmpty();
    Alias targetRow =
        checked
            ? Catalyst.alias(new MonotonicallyIncreasingID(), MergeRows.ROW_ID())
            : Catalyst.alias(Literal.TrueLiteral(), "in_target");
    Alias sourceRow = Catalyst.alias(Literal.TrueLiteral(), "in_source");
    LogicalPlan left = withFirst(targetRow, target);
    LogicalPlan right = withFirst(sourceRow, source);
    if (checked) {
      // Each task looks for repeated matches by itself, so all matches of a row must meet in one.
      left =
          new ResolvedHint(left, new HintInfo(Option.apply(NO_BROADCAST_AND_REPLICATION$.MODULE$)));
      right = unsplittable(right);
    }
    List<Expression> old = oldValues();
    List<String> names = Rows.names(command.table());
    Stream<Attribute> columns =
        IntStream.range(0, old.size())
            .mapToObj(i -> Catalyst.column(names.get(i), old.get(i).dataType()));
    return new MergeRows(
        new IsNotNull(sourceRow.toAttribute().withNullability(true)),
        new IsNotNull(targetRow.toAttribute().withNullability(true)),
        Scala.seq(clauses.matched()),
        Scala.seq(clauses.sourceOnly()),
        Scala.seq(clauses.targetOnly()),
        checked,
        Scala.seq(Stream.concat(columns, Stream.of(extras)).toList()),
        join(left, right, joinType(clauses)));
  }

  /** A query that does nothing but fail on a repeated match. */
  LogicalPlan matchCheck() {
    List<Instruction> matched = clauses(action -> Optional.of(oldValues())).matched();
    return rows(
        narrowed(command.targetTable()),
        command.sourceTable(),
        new Clauses(matched, List.of(), List.of()));
  }

  /** AQE would split a skewed part of the join's own shuffle, but leaves this one whole. */
  private LogicalPlan unsplittable(LogicalPlan source) {
    List<Expression> keys = keys().stream().map(JoinKey::right).toList();
    return keys.isEmpty()
        ? source
        : new RepartitionByExpression(Scala.seq(keys), source, Option.empty(), Option.empty());
  }

  private static String joinType(Clauses clauses) {
    if (clauses.sourceOnly().isEmpty()) {
      return clauses.targetOnly().isEmpty() ? "inner" : "left";
    }
    return clauses.targetOnly().isEmpty() ? "right" : "full";
  }

  /** First, because Spark finds the row number by a name that a user's column may have too. */
  private static LogicalPlan withFirst(Alias column, LogicalPlan plan) {
    List<NamedExpression> columns = new ArrayList<>(List.of(column));
    columns.addAll(Scala.list(plan.output()));
    return Catalyst.project(columns, plan);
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
