package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.spark.commands.PaimonRowLevelCommand;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Appends the new rows, and has Paimon mark the old ones in deletion vectors and commit.
 *
 * @param read the latest snapshot before the files are chosen. The new vectors extend its own, so
 *     that the commit finds a conflict with any later one.
 */
record VectorChanges(SparkSession session, FileStoreTable table, @Nullable Snapshot read) {
  VectorChanges(SparkSession session, FileStoreTable table) {
    this(session, table, table.snapshotManager().latestSnapshot());
  }

  void update(UpdatePaimonTableCommand update) {
    Candidates candidates = Candidates.of(update, update.relation(), update.condition());
    LogicalPlan scan = candidates.scan();
    List<Expression> row = Rows.updated(update);
    List<String> names = Rows.names(table, Rows.FILE, Rows.POSITION);
    if (table.coreOptions().rowTrackingEnabled()) {
      row = Rows.with(row, Rows.named(Rows.ROW_ID, scan), Rows.NO_SEQUENCE);
      names = Rows.names(table, Rows.ROW_ID, Rows.SEQUENCE, Rows.FILE, Rows.POSITION);
    }
    LogicalPlan changes =
        Rows.select(withPlace(row, scan), names, new Filter(update.condition(), scan));
    apply(Operation.UPDATE, candidates, changes, row.size(), Literal.TrueLiteral());
  }

  /** As in Paimon's own MERGE, an updated row does not keep its row id. */
  void merge(MergePlan merge) {
    MergeIntoPaimonTable command = merge.command();
    Candidates candidates = Candidates.of(command, command.relation(), merge.targetCondition());
    LogicalPlan target = merge.narrowed(candidates.scan());
    Attribute appended = Catalyst.column("appended", DataTypes.BooleanType);
    new MatchFilter(merge)
        .prepare(
            session,
            target,
            (matchable, source) -> {
              LogicalPlan changes =
                  merge.rows(
                      matchable,
                      source,
                      merge.clauses(
                          action -> Optional.of(withPlace(change(merge, action), target))),
                      appended,
                      Catalyst.column(Rows.FILE, DataTypes.StringType),
                      Catalyst.column(Rows.POSITION, DataTypes.LongType));
              apply(Operation.MERGE, candidates, changes, merge.oldValues().size(), appended);
            });
  }

  private static List<Expression> change(MergePlan merge, MergeAction action) {
    List<Expression> values = merge.values(action);
    if (action instanceof DeleteAction) {
      return Rows.with(
          values.stream().<Expression>map(old -> new Literal(null, old.dataType())).toList(),
          Literal.FalseLiteral());
    }
    return Rows.with(values, Literal.TrueLiteral());
  }

  /** Adds the old row's file and position, which are null for an insert. */
  private static List<Expression> withPlace(List<Expression> row, LogicalPlan scan) {
    return Rows.with(row, Rows.named(Rows.FILE, scan), Rows.named(Rows.POSITION, scan));
  }

  /** Marks the place of each change, and writes the first {@code width} columns of some. */
  private void apply(
      Operation operation,
      Candidates candidates,
      LogicalPlan changes,
      int width,
      Expression appended) {
    PaimonRowLevelCommand command = candidates.command();
    try (StoredRows stored = StoredRows.of(session, changes);
        var staged = new StagedFiles(session, table, operation)) {
      LogicalPlan all = stored.scan();
      staged.write(
          Catalyst.project(Scala.list(all.output()).subList(0, width), new Filter(appended, all)));
      LogicalPlan replaced = new Filter(new IsNotNull(Rows.named(Rows.FILE, all)), all);
      var vectors =
          command.collectDeletionVectors(
              candidates.byPath(), PaimonUtils.createDataset(session, replaced), session);
      staged.commitWith(
          command, Scala.list(command.writer().persistDeletionVectors(vectors, read)));
    }
  }
}
