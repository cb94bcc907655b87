package dev.spillway.spark.write.rowlevel;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.hex;
import static org.apache.spark.sql.functions.lit;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.spark.commands.PaimonRowLevelCommand;
import org.apache.paimon.spark.commands.SparkDeletionVector;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.InsertAction;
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
record VectorChanges(
    SparkSession session, FileStoreTable table, RowCounts counts, @Nullable Snapshot read)
    implements Changes {
  VectorChanges(SparkSession session, FileStoreTable table, RowCounts counts) {
    this(session, table, counts, table.snapshotManager().latestSnapshot());
  }

  @Override
  public void delete(DeleteFromPaimonTableCommand delete) {
    Candidates candidates = Candidates.of(delete, delete.relation(), delete.condition());
    LogicalPlan rows = new Filter(delete.condition(), candidates.scan());
    try (var staged = new StagedFiles(session, table, Operation.DELETE)) {
      staged.commitWith(
          delete, mark(candidates, counts.counting(RowCounts.literal(RowKind.DELETE), rows)));
    }
  }

  @Override
  public void update(UpdatePaimonTableCommand update) {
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
    apply(
        Operation.UPDATE, candidates, changes, row.size(), RowCounts.literal(RowKind.UPDATE_AFTER));
  }

  /** As in Paimon's own MERGE, an updated row does not keep its row id. */
  @Override
  public void merge(MergeJoins joins) {
    MergePlan merge = joins.merge();
    MergeIntoPaimonTable command = merge.command();
    Candidates candidates = Candidates.of(command, command.relation(), merge.targetCondition());
    LogicalPlan target = joins.matchable(candidates.scan());
    Attribute kind = Catalyst.column("kind", DataTypes.ByteType);
    Attribute file = Catalyst.column(Rows.FILE, DataTypes.StringType);
    Attribute position = Catalyst.column(Rows.POSITION, DataTypes.LongType);
    LogicalPlan changes =
        joins.rows(
            target,
            merge.clauses(action -> Optional.of(change(merge, action, target))),
            kind,
            file,
            position);
    apply(Operation.MERGE, candidates, changes, merge.oldValues().size(), kind);
  }

  private static List<Expression> change(MergePlan merge, MergeAction action, LogicalPlan target) {
    List<Expression> values = merge.values(action);
    Expression kind = RowCounts.literal(RowCounts.kindOf(action));
    if (action instanceof DeleteAction) {
      List<Expression> nulls =
          values.stream().<Expression>map(old -> new Literal(null, old.dataType())).toList();
      return withPlace(Rows.with(nulls, kind), target);
    }
    List<Expression> row = Rows.with(values, kind);
    return action instanceof InsertAction
        ? Rows.with(
            row, new Literal(null, DataTypes.StringType), new Literal(null, DataTypes.LongType))
        : withPlace(row, target);
  }

  /** Adds the old row's file and position. */
  private static List<Expression> withPlace(List<Expression> row, LogicalPlan scan) {
    return Rows.with(row, Rows.named(Rows.FILE, scan), Rows.named(Rows.POSITION, scan));
  }

  /**
   * Marks the place of each change, and writes the first {@code width} columns of all but
   * deletions.
   */
  private void apply(
      Operation operation, Candidates candidates, LogicalPlan changes, int width, Expression kind) {
    PaimonRowLevelCommand command = candidates.command();
    try (StoredRows stored = StoredRows.of(session, changes);
        var staged = new StagedFiles(session, table, operation)) {
      LogicalPlan all = stored.scan();
      Expression appended = new Not(new EqualTo(kind, RowCounts.literal(RowKind.DELETE)));
      staged.write(
          Catalyst.project(
              Scala.list(all.output()).subList(0, width),
              new Filter(appended, counts.counting(kind, all))));
      LogicalPlan replaced = new Filter(new IsNotNull(Rows.named(Rows.FILE, all)), all);
      staged.commitWith(command, mark(candidates, replaced));
    }
  }

  /** Writes the deletion vectors that hide these rows. */
  private List<CommitMessage> mark(Candidates candidates, LogicalPlan rows) {
    PaimonRowLevelCommand command = candidates.command();
    Dataset<SparkDeletionVector> vectors =
        command.collectDeletionVectors(
            candidates.byPath(), PaimonUtils.createDataset(session, rows), session);
    // Paimon groups them by folder, which a blank partition value shares with NULL.
    Column slot = concat(col("bucketPath"), lit("/"), hex(col("partition")));
    var bySlot = vectors.withColumn("bucketPath", slot).as(vectors.encoder());
    return Scala.list(command.writer().persistDeletionVectors(bySlot, read));
  }
}
