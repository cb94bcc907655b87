package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Catalyst.JoinKey;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.rowlevel.MergePlan.Clauses;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST$;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.JoinStrategyHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction;
import org.apache.spark.sql.catalyst.plans.logical.NO_BROADCAST_AND_REPLICATION$;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import scala.Option;

/**
 * Joins a MERGE's target to its source, and applies clauses to the joined rows. The source is
 * stored first: every join then sees the same rows, and Spark knows their true size.
 */
final class MergeJoins {
  private final SparkSession session;
  private final MergePlan merge;
  private final StoredRows source;
  private final List<JoinKey> keys;
  private final MatchFilter matches;

  private MergeJoins(SparkSession session, MergePlan merge, StoredRows source) {
    this.session = session;
    this.merge = merge;
    this.source = source;
    this.keys =
        Catalyst.keysOf(
            session,
            merge.command().targetTable(),
            source.scan(),
            merge.command().mergeCondition());
    this.matches = new MatchFilter(session, merge, keys, source);
  }

  static void run(SparkSession session, MergePlan merge, Consumer<MergeJoins> body) {
    LogicalPlan source = merge.command().sourceTable();
    try (StoredRows stored = StoredRows.of(session, merge.usedColumns(source))) {
      RepeatedMatches.finding(
          merge.command().table(), () -> body.accept(new MergeJoins(session, merge, stored)));
    }
  }

  MergePlan merge() {
    return merge;
  }

  /** The table's rows, without many of those that the statement can neither match nor change. */
  LogicalPlan target() {
    return matchable(merge.command().targetTable());
  }

  LogicalPlan matchable(LogicalPlan target) {
    return matches.apply(merge.narrowed(target));
  }

  /** Runs a query that does nothing but fail on a repeated match. */
  void checkMatches() {
    List<Instruction> any = List.of(Catalyst.keep(Literal.FalseLiteral(), merge.oldValues()));
    PaimonUtils.createDataset(session, rows(target(), new Clauses(any, List.of(), List.of())))
        .count();
  }

  /**
   * Whether {@link #rows} reads the target twice. One outer join would keep all target rows with
   * the same join key on the heap, unless those are known to be few.
   */
  boolean joinsTwice(Clauses clauses) {
    return !clauses.sourceOnly().isEmpty()
        && (!clauses.matched().isEmpty() || !clauses.targetOnly().isEmpty())
        && !keys.isEmpty()
        && !joinsOnPrimaryKey();
  }

  /**
   * The rows that the clauses emit. With a clause for matches, the plan fails on a target row that
   * has two. Spark reads only the columns that the clauses and the condition use.
   *
   * @param extras the names of the columns after the table's
   */
  LogicalPlan rows(LogicalPlan target, Clauses clauses, Attribute... extras) {
    List<Instruction> none = List.of();
    if (joinsTwice(clauses)) {
      return Catalyst.union(
          rows(target, new Clauses(clauses.matched(), none, clauses.targetOnly()), extras),
          rows(target, new Clauses(none, clauses.sourceOnly(), none), extras));
    }
    Expression yes = Literal.TrueLiteral();
    Expression no = Literal.FalseLiteral();
    if (clauses.matched().isEmpty() && clauses.sourceOnly().isEmpty()) {
      return apply(clauses, yes, no, join(target, "left_anti"), extras);
    } else if (clauses.matched().isEmpty() && clauses.targetOnly().isEmpty()) {
      Sides sides = sides(target, source.scan(), false);
      return apply(clauses, no, yes, join(sides.source(), sides.target(), "left_anti"), extras);
    }
    boolean checked = !clauses.matched().isEmpty();
    Alias targetRow =
        checked
            ? Catalyst.alias(new MonotonicallyIncreasingID(), MergeRows.ROW_ID())
            : Catalyst.alias(yes, "in_target");
    Alias sourceRow = Catalyst.alias(yes, "in_source");
    Sides sides = sides(withFirst(targetRow, target), withFirst(sourceRow, source.scan()), checked);
    Attribute inTarget = targetRow.toAttribute().withNullability(true);
    LogicalPlan joined = join(sides.target(), sides.source(), joinType(clauses));
    return apply(
        clauses,
        new IsNotNull(inTarget),
        new IsNotNull(sourceRow.toAttribute().withNullability(true)),
        checked && sides.scattersMatches() ? gathered(joined, inTarget) : joined,
        extras);
  }

  /** A semi or anti join, which gives rows of the target. */
  LogicalPlan join(LogicalPlan target, String type) {
    Sides sides = sides(target, source.scan(), false);
    return join(sides.target(), sides.source(), type);
  }

  /** The sides with their hints, and whether the matches of a target row are in many tasks. */
  private record Sides(LogicalPlan target, LogicalPlan source, boolean scattersMatches) {}

  private Sides sides(LogicalPlan target, LogicalPlan rows, boolean checked) {
    if (!keys.isEmpty()) {
      // Each task looks for repeated matches by itself, so all matches of a row must meet in one.
      return new Sides(
          checked ? hinted(target, NO_BROADCAST_AND_REPLICATION$.MODULE$) : target, rows, false);
    }
    // A nested loop broadcasts one side, which Spark would choose by the type of the join.
    var size = PaimonUtils.createDataset(session, target).queryExecution().optimizedPlan().stats();
    return size.sizeInBytes().compare(source.scan().stats().sizeInBytes()) < 0
        ? new Sides(hinted(target, BROADCAST$.MODULE$), rows, true)
        : new Sides(target, hinted(rows, BROADCAST$.MODULE$), false);
  }

  /** Shuffles joined rows by their target row. Those without one are spread evenly. */
  private static LogicalPlan gathered(LogicalPlan joined, Attribute targetRow) {
    Alias place =
        Catalyst.alias(
            new Coalesce(Scala.seq(List.of(targetRow, new MonotonicallyIncreasingID()))), "place");
    return new RepartitionByExpression(
        Scala.seqOf(place.toAttribute()), withFirst(place, joined), Option.empty(), Option.empty());
  }

  private LogicalPlan apply(
      Clauses clauses,
      Expression inTarget,
      Expression inSource,
      LogicalPlan joined,
      Attribute... extras) {
    List<Expression> old = merge.oldValues();
    List<String> names = Rows.names(merge.command().table());
    Stream<Attribute> columns =
        IntStream.range(0, old.size())
            .mapToObj(i -> Catalyst.column(names.get(i), old.get(i).dataType()));
    return new MergeRows(
        inSource,
        inTarget,
        Scala.seq(clauses.matched()),
        Scala.seq(clauses.sourceOnly()),
        Scala.seq(clauses.targetOnly()),
        !clauses.matched().isEmpty(),
        Scala.seq(Stream.concat(columns, Stream.of(extras)).toList()),
        joined);
  }

  private LogicalPlan join(LogicalPlan left, LogicalPlan right, String type) {
    Expression on = merge.command().mergeCondition();
    return new Join(left, right, JoinType.apply(type), Option.apply(on), JoinHint.NONE());
  }

  /** A key has at most one row in each partition. */
  private boolean joinsOnPrimaryKey() {
    FileStoreTable table = merge.command().table();
    return !table.primaryKeys().isEmpty()
        && table.schema().trimmedPrimaryKeys().stream()
            .map(key -> merge.oldValues().get(table.rowType().getFieldIndex(key)))
            .allMatch(column -> keys.stream().anyMatch(key -> isColumn(key.left(), column)));
  }

  private static boolean isColumn(Expression key, Expression column) {
    return (key instanceof Cast cast && Cast.canUpCast(cast.child().dataType(), cast.dataType()))
        ? isColumn(cast.child(), column)
        : key.semanticEquals(column);
  }

  private static String joinType(Clauses clauses) {
    if (clauses.sourceOnly().isEmpty()) {
      return clauses.targetOnly().isEmpty() ? "inner" : "left";
    }
    return clauses.targetOnly().isEmpty() ? "right" : "full";
  }

  private static LogicalPlan hinted(LogicalPlan side, JoinStrategyHint hint) {
    return new ResolvedHint(side, new HintInfo(Option.apply(hint)));
  }

  /** First, because Spark finds the row number by a name that a user's column may have too. */
  private static LogicalPlan withFirst(Alias column, LogicalPlan plan) {
    List<NamedExpression> columns = new ArrayList<>(List.of(column));
    columns.addAll(Scala.list(plan.output()));
    return Catalyst.project(columns, plan);
  }
}
