package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.input.TableColumns;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.write.InnerTableWriteTaskResult;
import org.apache.paimon.spark.write.PaimonDeltaWriteTaskResult;
import org.apache.paimon.spark.write.SerializedDeletionVector;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.RowKind;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.ProjectingInternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import org.apache.spark.sql.catalyst.plans.logical.WriteDelta;
import org.apache.spark.sql.catalyst.util.RowDeltaUtils;
import org.apache.spark.sql.connector.write.DeltaBatchWrite;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/**
 * Writes the rows of the two plans into which Spark rewrites a statement on an append table under
 * {@code write.use-v2-write}. Spark's query runs unchanged, and Paimon's own write commits.
 *
 * @param metrics those of Paimon's write, by name
 */
record SparkRewrites(
    SparkSession session,
    FileStoreTable table,
    Operation operation,
    Map<String, SQLMetric> metrics,
    RowCounts counts) {
  /** Spark puts what is to be done with a row first. */
  private static final int ACTION = 0;

  private static final Map<Integer, String> COUNTED =
      Map.of(
          RowDeltaUtils.INSERT_OPERATION(), "insertedRecords",
          RowDeltaUtils.UPDATE_OPERATION(), "updatedRecords",
          RowDeltaUtils.DELETE_OPERATION(), "deletedRecords");

  private static final Map<Integer, RowKind> KINDS =
      Map.of(
          RowDeltaUtils.INSERT_OPERATION(), RowKind.INSERT,
          RowDeltaUtils.UPDATE_OPERATION(), RowKind.UPDATE_AFTER,
          RowDeltaUtils.DELETE_OPERATION(), RowKind.DELETE);

  /** Copy-on-write. The commit removes the files that the query has scanned. */
  void replace(ReplaceData plan, RDD<InternalRow> result) {
    LogicalPlan query = plan.query();
    List<NamedExpression> values =
        values(plan.projections().rowProjection(), query, RowDeltaUtils.WRITE_OPERATION());
    try (var staged = newFiles()) {
      if (table.coreOptions().rowTrackingEnabled()) {
        writeTracked(staged, plan, values, result);
      } else {
        staged.write(Catalyst.project(values, scanOf(query, result)));
      }
      var write = plan.write().get().toBatch();
      staged.commitBy(files -> write.commit(new WriterCommitMessage[] {asResult(files)}));
    }
  }

  /** Deletion vectors. Paimon's writer is told of the old rows, and sees no new one. */
  void applyDelta(WriteDelta plan, RDD<InternalRow> result) {
    LogicalPlan query = plan.query();
    if (plan.projections().rowProjection().isEmpty()) {
      try (var staged = newFiles()) {
        markAndCommit(plan, result.toJavaRDD(), staged);
      }
      return;
    }
    try (var stored = new StoredRows(session, query, result);
        var staged = newFiles()) {
      staged.write(
          Catalyst.project(
              values(
                  plan.projections().rowProjection().get(),
                  query,
                  RowDeltaUtils.INSERT_OPERATION()),
              new Filter(new Not(is(RowDeltaUtils.DELETE_OPERATION(), query)), stored.scan())));
      markAndCommit(plan, stored.rows(), staged);
    }
  }

  private void markAndCommit(WriteDelta plan, JavaRDD<InternalRow> rows, StagedFiles staged) {
    DeltaBatchWrite write = plan.write().get().toBatch();
    var marker =
        new Marker(
            write.createBatchWriterFactory(rows::getNumPartitions),
            plan.projections().rowIdProjection(),
            Map.copyOf(metrics),
            counts);
    var results = new ArrayList<>(rows.mapPartitions(marker::mark).collect());
    staged.commitBy(
        files -> {
          results.add(
              new PaimonDeltaWriteTaskResult(
                  Option.apply(asResult(files)), new SerializedDeletionVector[0]));
          write.commit(results.toArray(WriterCommitMessage[]::new));
        });
  }

  private StagedFiles newFiles() {
    return new StagedFiles(session, TableColumns.withoutDefaults(table), operation);
  }

  /** Inserted rows have no id yet. They go to files of their own, which the commit numbers. */
  private void writeTracked(
      StagedFiles staged, ReplaceData plan, List<NamedExpression> values, RDD<InternalRow> result) {
    LogicalPlan query = plan.query();
    ProjectingInternalRow metadata = plan.projections().metadataProjection().get();
    List<NamedExpression> tracked = new ArrayList<>(values);
    Attribute rowId = columns(metadata, query).get(metadata.schema().fieldIndex(Rows.ROW_ID));
    tracked.add(rowId);
    tracked.add(columns(metadata, query).get(metadata.schema().fieldIndex(Rows.SEQUENCE)));
    if (operation != Operation.MERGE) {
      staged.write(Catalyst.project(tracked, scanOf(query, result)));
      return;
    }
    try (var stored = new StoredRows(session, query, result)) {
      staged.write(Catalyst.project(tracked, new Filter(new IsNotNull(rowId), stored.scan())));
      staged.write(Catalyst.project(values, new Filter(new IsNull(rowId), stored.scan())));
    }
  }

  private LogicalPlan scanOf(LogicalPlan query, RDD<InternalRow> result) {
    return Catalyst.scanOf(session, Scala.list(query.output()), result);
  }

  private InnerTableWriteTaskResult asResult(List<CommitMessage> files) {
    SQLMetric writers = metrics.get("numWriters");
    if (writers != null) {
      writers.set(files.size());
    }
    return InnerTableWriteTaskResult.fromCommitMessages(Scala.seq(files));
  }

  /**
   * The table's columns, with defaults in the rows whose action is {@code insert}. A statement that
   * names a metadata column gets all of those after the table's own.
   */
  private List<NamedExpression> values(ProjectingInternalRow row, LogicalPlan query, int insert) {
    var defaults = new ColumnDefaults(table);
    List<NamedExpression> values = new ArrayList<>();
    for (Attribute value : columns(row, query).subList(0, table.rowType().getFieldCount())) {
      Expression inserted = defaults.orDefault(values.size(), value);
      values.add(
          operation != Operation.MERGE || inserted.equals(value)
              ? value
              : Catalyst.alias(new If(is(insert, query), inserted, value), value.name()));
    }
    return values;
  }

  private static Expression is(int action, LogicalPlan query) {
    return new EqualTo(query.output().apply(ACTION), new Literal(action, DataTypes.IntegerType));
  }

  private static List<Attribute> columns(ProjectingInternalRow projection, LogicalPlan query) {
    return Scala.list(projection.colOrdinals()).stream()
        .map(ordinal -> query.output().apply((Integer) ordinal))
        .toList();
  }

  /** Collects one task's deletion vectors. */
  private record Marker(
      DeltaWriterFactory writers,
      ProjectingInternalRow place,
      Map<String, SQLMetric> metrics,
      RowCounts counts)
      implements Serializable {
    Iterator<WriterCommitMessage> mark(Iterator<InternalRow> rows) throws IOException {
      TaskContext task = TaskContext.get();
      try (DeltaWriter<InternalRow> writer =
          writers.createWriter(task.partitionId(), task.taskAttemptId())) {
        while (rows.hasNext()) {
          InternalRow row = rows.next();
          int action = row.getInt(ACTION);
          if (action != RowDeltaUtils.INSERT_OPERATION()) {
            place.project(row);
            writer.delete(InternalRow.empty(), place);
          }
          counts.add(Objects.requireNonNull(KINDS.get(action)), 1);
          SQLMetric count = metrics.get(COUNTED.get(action));
          if (count != null) {
            count.add(1);
          }
        }
        return List.of(writer.commit()).iterator();
      }
    }
  }
}
