package dev.spillway.spark.write.rowlevel;

import dev.spillway.arrow.route.InputLayout;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import dev.spillway.spark.write.rowlevel.MergePlan.Clauses;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;

/** Changes a primary-key table by one ordinary write of the changed rows, each with its kind. */
record KeyChanges(SparkSession session, FileStoreTable table, RowCounts counts) implements Changes {
  /** The whole old row is written, since changelogs and sequence fields read it. */
  @Override
  public void delete(DeleteFromPaimonTableCommand delete) {
    List<Expression> old = Rows.columns(table, delete.relation());
    LogicalPlan rows = new Filter(delete.condition(), delete.relation());
    write(Operation.DELETE, select(old, RowKind.DELETE, rows));
  }

  @Override
  public void update(UpdatePaimonTableCommand update) {
    LogicalPlan rows = new Filter(update.condition(), update.relation());
    write(Operation.UPDATE, select(Rows.updated(update), RowKind.UPDATE_AFTER, rows));
  }

  @Override
  public void merge(MergeJoins joins) {
    if (!joins.joinsTwice(clauses(joins.merge(), false))) {
      merge(joins, joins.target());
      return;
    }
    // Two scans could see two snapshots.
    try (var target = StoredRows.of(session, joins.merge().usedColumns(joins.target()))) {
      merge(joins, target.scan());
    }
  }

  /** Each row with its kind and, if one key can have two rows, their order. */
  static LogicalPlan changes(SparkSession session, MergeJoins joins, LogicalPlan target) {
    Attribute kind = Catalyst.column(InputLayout.KIND, DataTypes.ByteType);
    Attribute order = Catalyst.column(InputLayout.ORDER, DataTypes.LongType);
    return new KeyClashes(session, joins.merge()).arePossible()
        ? joins.rows(target, clauses(joins.merge(), true), kind, order)
        : joins.rows(target, clauses(joins.merge(), false), kind);
  }

  private void merge(MergeJoins joins, LogicalPlan target) {
    var clashes = new KeyClashes(session, joins.merge());
    if (!clashes.canLoseInsert(true)) {
      write(Operation.MERGE, changes(session, joins, target));
      return;
    }
    try (var changes = StoredRows.of(session, changes(session, joins, target))) {
      clashes.refuse(changes.scan(), true);
      write(Operation.MERGE, changes.scan());
    }
  }

  private static Clauses clauses(MergePlan merge, boolean ordered) {
    return merge.clauses(
        action -> {
          RowKind kind = RowCounts.kindOf(action);
          List<Expression> row = withKind(merge.values(action), kind);
          if (kind == RowKind.DELETE) {
            row = withKindField(merge.command().table(), row, kind);
          }
          Expression order = new Literal(kind == RowKind.INSERT ? 1L : 0L, DataTypes.LongType);
          return Optional.of(ordered ? Rows.with(row, order) : row);
        });
  }

  /** The field has the last word, so that the source can name the kinds of the other rows. */
  private static List<Expression> withKindField(
      FileStoreTable table, List<Expression> row, RowKind kind) {
    List<Expression> named = new ArrayList<>(row);
    table
        .coreOptions()
        .rowkindField()
        .map(table.rowType()::getFieldIndex)
        .ifPresent(
            field -> named.set(field, Literal.create(kind.shortString(), DataTypes.StringType)));
    return named;
  }

  private static List<Expression> withKind(List<Expression> row, RowKind kind) {
    return Rows.with(row, RowCounts.literal(kind));
  }

  private LogicalPlan select(List<Expression> row, RowKind kind, LogicalPlan rows) {
    return Rows.select(withKind(row, kind), Rows.names(table, InputLayout.KIND), rows);
  }

  private void write(Operation operation, LogicalPlan changes) {
    Attribute kind = changes.output().apply(table.rowType().getFieldCount());
    if (operation != Operation.DELETE) {
      Rows.requireLatestColumns(table);
    }
    WriteTarget target = WriteTarget.append(table).withOperation(operation);
    var request = new WriteRequest(session, target, changes.schema(), new Options());
    new PlannedWrite(request, CommitProtocol.STATEMENT).execute(counts.counting(kind, changes));
    if (table.coreOptions().ignoreDelete()) {
      counts.add(RowKind.DELETE, -counts.of(RowKind.DELETE));
    }
  }
}
