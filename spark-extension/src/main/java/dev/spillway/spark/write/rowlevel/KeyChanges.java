package dev.spillway.spark.write.rowlevel;

import dev.spillway.arrow.route.InputLayout;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.InsertAction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.types.DataTypes;

/** Changes a primary-key table by one ordinary write of the changed rows, each with its kind. */
record KeyChanges(SparkSession session, FileStoreTable table) {
  /** The whole old row is written, since changelogs and sequence fields read it. */
  void delete(DeleteFromPaimonTableCommand delete) {
    List<Expression> old = Rows.columns(table, delete.relation());
    LogicalPlan rows = new Filter(delete.condition(), delete.relation());
    write(Operation.DELETE, select(old, RowKind.DELETE, rows));
  }

  void update(UpdatePaimonTableCommand update) {
    LogicalPlan rows = new Filter(update.condition(), update.relation());
    write(Operation.UPDATE, select(Rows.updated(update), RowKind.UPDATE_AFTER, rows));
  }

  void merge(MergePlan merge) {
    new MatchFilter(merge)
        .prepare(
            session,
            merge.narrowed(merge.command().targetTable()),
            (target, source) -> write(Operation.MERGE, changes(merge, target, source)));
  }

  private static LogicalPlan changes(MergePlan merge, LogicalPlan target, LogicalPlan source) {
    return merge.rows(
        target,
        source,
        merge.clauses(action -> Optional.of(withKind(merge.values(action), kindOf(action)))),
        Catalyst.column(InputLayout.KIND, DataTypes.ByteType));
  }

  private static RowKind kindOf(MergeAction action) {
    if (action instanceof DeleteAction) {
      return RowKind.DELETE;
    }
    return action instanceof InsertAction ? RowKind.INSERT : RowKind.UPDATE_AFTER;
  }

  private static List<Expression> withKind(List<Expression> row, RowKind kind) {
    return Rows.with(row, new Literal(kind.toByteValue(), DataTypes.ByteType));
  }

  private LogicalPlan select(List<Expression> row, RowKind kind, LogicalPlan rows) {
    return Rows.select(withKind(row, kind), Rows.names(table, InputLayout.KIND), rows);
  }

  private void write(Operation operation, LogicalPlan changes) {
    WriteTarget target = WriteTarget.append(table).withOperation(operation);
    var request = new WriteRequest(session, target, changes.schema(), new Options());
    new PlannedWrite(request, CommitProtocol.STATEMENT).execute(changes);
  }
}
