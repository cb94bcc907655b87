package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.rowlevel.Candidates.Chosen;
import dev.spillway.spark.write.rowlevel.MergePlan.Clauses;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction;
import org.apache.spark.sql.types.DataTypes;

/** Copy-on-write: replaces each file that has a changed row. Paimon chooses them, and commits. */
record FileRewrites(SparkSession session, FileStoreTable table, RowCounts counts)
    implements Changes {
  @Override
  public void delete(DeleteFromPaimonTableCommand delete) {
    Chosen files =
        touched(Candidates.of(delete, delete.relation(), delete.condition()), delete.condition());
    Expression stays = new Not(new EqualNullSafe(delete.condition(), Literal.TrueLiteral()));
    List<Expression> row = unchanged(Rows.columns(table, files.scan()), files.scan());
    try (var staged = new StagedFiles(session, table, Operation.DELETE)) {
      staged.write(select(row, new Filter(stays, files.scan())));
      counts.add(RowKind.DELETE, files.rows() - staged.rows());
      staged.commitWith(delete, files.removal());
    }
  }

  @Override
  public void update(UpdatePaimonTableCommand update) {
    Chosen files =
        touched(Candidates.of(update, update.relation(), update.condition()), update.condition());
    Alias hit = Catalyst.alias(update.condition(), "updated");
    List<NamedExpression> columns = new ArrayList<>(Scala.list(files.scan().output()));
    columns.add(hit);
    List<Expression> before = unchanged(Rows.columns(table, files.scan()), files.scan());
    List<Expression> after = changed(Rows.updated(update), files.scan());
    List<Expression> row =
        IntStream.range(0, before.size())
            .<Expression>mapToObj(i -> new If(hit.toAttribute(), after.get(i), before.get(i)))
            .toList();
    try (var staged = new StagedFiles(session, table, Operation.UPDATE)) {
      Expression kind =
          new If(hit.toAttribute(), RowCounts.literal(RowKind.UPDATE_AFTER), RowCounts.UNCHANGED);
      staged.write(select(row, counts.counting(kind, Catalyst.project(columns, files.scan()))));
      staged.commitWith(update, files.removal());
    }
  }

  /** Old and new rows come from two joins, so that the wide one can broadcast a small source. */
  @Override
  public void merge(MergeJoins joins) {
    MergeIntoPaimonTable command = joins.merge().command();
    Candidates candidates =
        Candidates.of(command, command.relation(), joins.merge().targetCondition());
    try (var staged = new StagedFiles(session, table, Operation.MERGE)) {
      Chosen files = touched(candidates, joins);
      LogicalPlan rewritten = rewritten(joins, files.scan());
      if (command.notMatchedActions().isEmpty()) {
        staged.write(rewritten);
      } else {
        LogicalPlan matches = command.matchedActions().isEmpty() ? candidates.scan() : files.scan();
        LogicalPlan inserted = inserted(joins, matches);
        if (tracksRows()) {
          staged.write(rewritten);
          staged.write(inserted);
        } else {
          staged.write(Catalyst.union(rewritten, inserted));
        }
      }
      counts.add(RowKind.DELETE, files.rows() + counts.of(RowKind.INSERT) - staged.rows());
      staged.commitWith(command, files.removal());
    }
  }

  private Chosen touched(Candidates candidates, Expression condition) {
    return candidates.choose(
        candidates
            .command()
            .findTouchedFiles(candidates.splits(), condition, candidates.relation(), session));
  }

  private Chosen touched(Candidates candidates, MergeJoins joins) {
    MergePlan merge = joins.merge();
    List<String> types = new ArrayList<>();
    if (merge.command().matchedActions().nonEmpty()) {
      types.add("left_semi");
    }
    if (merge.changesUnmatchedRows()) {
      types.add("left_anti");
    }
    LogicalPlan target = merge.narrowed(candidates.scan());
    Set<String> paths = new LinkedHashSet<>();
    for (String type : types) {
      var rows = PaimonUtils.createDataset(session, joins.join(target, type));
      paths.addAll(List.of(merge.command().findTouchedFiles(rows, session, Rows.FILE)));
    }
    return candidates.choose(paths.toArray(String[]::new));
  }

  /** What becomes of the rows of the touched files. */
  private LogicalPlan rewritten(MergeJoins joins, LogicalPlan target) {
    MergePlan merge = joins.merge();
    Expression updated = RowCounts.literal(RowKind.UPDATE_AFTER);
    Clauses clauses =
        merge.clauses(
            action ->
                action instanceof DeleteAction
                    ? Optional.empty()
                    : Optional.of(Rows.with(changed(merge.values(action), target), updated)));
    List<Expression> old = unchanged(merge.oldValues(), target);
    List<Expression> carried = Rows.with(old, RowCounts.UNCHANGED);
    Attribute kind = Catalyst.column("kind", DataTypes.ByteType);
    Attribute[] extras =
        Stream.concat(
                Stream.of(trackingColumns()).map(name -> Catalyst.column(name, DataTypes.LongType)),
                Stream.of(kind))
            .toArray(Attribute[]::new);
    boolean checked = !clauses.matched().isEmpty();
    List<Instruction> matched = checked ? orElse(clauses.matched(), carried) : List.of();
    var all = new Clauses(matched, List.of(), orElse(clauses.targetOnly(), carried));
    LogicalPlan rows = counts.counting(kind, joins.rows(target, all, extras));
    rows = Catalyst.project(Scala.list(rows.output()).subList(0, old.size()), rows);
    // With no clause for it, a row may have many matches, and must still be kept only once.
    return checked ? rows : Catalyst.union(rows, select(old, joins.join(target, "left_semi")));
  }

  private LogicalPlan inserted(MergeJoins joins, LogicalPlan target) {
    MergePlan merge = joins.merge();
    List<Instruction> inserts =
        merge.clauses(action -> Optional.of(merge.values(action))).sourceOnly();
    return counts.counting(
        RowCounts.literal(RowKind.INSERT),
        joins.rows(merge.narrowed(target), new Clauses(List.of(), inserts, List.of())));
  }

  private static List<Instruction> orElse(List<Instruction> clauses, List<Expression> row) {
    return Stream.concat(clauses.stream(), Stream.of(Catalyst.keep(Literal.TrueLiteral(), row)))
        .toList();
  }

  private List<Expression> unchanged(List<Expression> values, LogicalPlan scan) {
    return tracksRows()
        ? Rows.with(values, Rows.named(Rows.ROW_ID, scan), Rows.named(Rows.SEQUENCE, scan))
        : values;
  }

  private List<Expression> changed(List<Expression> values, LogicalPlan scan) {
    return tracksRows()
        ? Rows.with(values, Rows.named(Rows.ROW_ID, scan), Rows.NO_SEQUENCE)
        : values;
  }

  private LogicalPlan select(List<Expression> row, LogicalPlan rows) {
    return Rows.select(row, Rows.names(table, trackingColumns()), rows);
  }

  private String[] trackingColumns() {
    return tracksRows() ? new String[] {Rows.ROW_ID, Rows.SEQUENCE} : new String[0];
  }

  private boolean tracksRows() {
    return table.coreOptions().rowTrackingEnabled();
  }
}
