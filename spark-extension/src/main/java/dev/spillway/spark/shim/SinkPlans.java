package dev.spillway.spark.shim;

import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.commands.PaimonDynamicPartitionOverwriteCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.DeserializeToObject;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MapElements;
import org.apache.spark.sql.catalyst.plans.logical.MapInArrow;
import org.apache.spark.sql.catalyst.plans.logical.MapInPandas;
import org.apache.spark.sql.catalyst.plans.logical.MapPartitions;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.SerializeFromObject;
import org.apache.spark.sql.catalyst.plans.logical.TypedFilter;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.classic.ExpressionColumnNode;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.StreamWriterCommitProgress;
import org.apache.spark.sql.execution.datasources.v2.WriteToDataSourceV2;
import org.apache.spark.sql.execution.datasources.v2.WriteToDataSourceV2Exec;
import org.apache.spark.sql.execution.streaming.sources.WriteToMicroBatchDataSourceV1;
import org.apache.spark.util.LongAccumulator;
import scala.Option;

/** The parts of Spark's plans that the sink and idempotent writes reach into. */
public final class SinkPlans {
  private SinkPlans() {}

  /**
   * Spark reports a sink's output rows only from a V2 write node at the top of the batch's plan.
   * This puts one on each batch for such a sink. The node never runs: {@link #rowsOf} goes past it.
   */
  @SuppressWarnings("deprecation") // It is still the node of every V2 micro-batch.
  public static LogicalPlan withProgressNode(LogicalPlan plan, Class<?> sink) {
    if (plan instanceof WriteToMicroBatchDataSourceV1 batch
        && sink.isInstance(batch.sink())
        && !(batch.child() instanceof WriteToDataSourceV2)) {
      var node =
          new WriteToDataSourceV2(
              Option.empty(), new NeverRun(batch.sink()), batch.child(), Scala.seq(List.of()));
      return batch.withNewChildInternal(node);
    }
    return plan;
  }

  /** A micro-batch's rows as a batch query, counted as they are read. */
  public static Dataset<Row> rowsOf(Dataset<Row> batch, LongAccumulator count) {
    var query = progressNode(batch).query();
    RDD<InternalRow> rows =
        query
            .execute()
            .toJavaRDD()
            .map(
                row -> {
                  count.add(1L);
                  return row;
                })
            .rdd();
    return classic(batch.sparkSession()).internalCreateDataFrame(rows, query.schema(), false);
  }

  /** Runs a write of a query's rows as a function in each task leaves them. */
  public static void mapPartitions(
      Dataset<Row> query,
      FlatMapFunction<Iterator<InternalRow>, InternalRow> function,
      Consumer<Dataset<Row>> write) {
    Catalyst.inExecution(
        query.queryExecution(),
        "save",
        () -> {
          RDD<InternalRow> rows =
              query.queryExecution().toRdd().toJavaRDD().mapPartitions(function).rdd();
          write.accept(
              classic(query.sparkSession()).internalCreateDataFrame(rows, query.schema(), false));
          return rows;
        });
  }

  public static void reportOutputRows(Dataset<Row> batch, long rows) {
    progressNode(batch).commitProgress_$eq(Option.apply(new StreamWriterCommitProgress(rows)));
  }

  /** The same write, to the same catalog and name, through another object for the table. */
  public static LogicalPlan withTable(V2WriteCommand command, FileStoreTable table) {
    var old = (DataSourceV2Relation) command.table();
    DataSourceV2Relation relation =
        old.copy(
            SparkTable.of(table), old.output(), old.catalog(), old.identifier(), old.options());
    return command instanceof PaimonDynamicPartitionOverwriteCommand overwrite
        ? overwrite.copy(
            relation, table, overwrite.query(), overwrite.writeOptions(), overwrite.isByName())
        : (LogicalPlan) command.withNewTable(relation);
  }

  /** The options of a statement that writes, from both places where Spark keeps them. */
  public static Map<String, String> optionsOf(LogicalPlan plan) {
    Map<String, String> options = new HashMap<>();
    if (plan instanceof V2WriteCommand command
        && command.table() instanceof DataSourceV2Relation relation) {
      options.putAll(relation.options().asCaseSensitiveMap());
    }
    if (plan instanceof AppendData append) {
      options.putAll(Scala.map(append.writeOptions()));
    } else if (plan instanceof OverwriteByExpression overwrite) {
      options.putAll(Scala.map(overwrite.writeOptions()));
    } else if (plan instanceof OverwritePartitionsDynamic overwrite) {
      options.putAll(Scala.map(overwrite.writeOptions()));
    } else if (plan instanceof PaimonDynamicPartitionOverwriteCommand overwrite) {
      options.putAll(Scala.map(overwrite.writeOptions()));
    } else if (plan instanceof CreateTableAsSelect create) {
      options.putAll(Scala.map(create.writeOptions()));
    } else if (plan instanceof ReplaceTableAsSelect replace) {
      options.putAll(Scala.map(replace.writeOptions()));
    } else if (plan instanceof SaveIntoDataSourceCommand save) {
      options.putAll(Scala.map(save.options()));
    }
    return options;
  }

  /** Whether this is one of the operators that run a user's function on each row by itself. */
  public static boolean isStateless(LogicalPlan node) {
    return node instanceof DeserializeToObject
        || node instanceof SerializeFromObject
        || node instanceof MapElements
        || node instanceof MapPartitions
        || node instanceof TypedFilter
        || node instanceof MapInPandas
        || node instanceof MapInArrow;
  }

  public static Column column(Expression expression) {
    return new Column(ExpressionColumnNode.apply(expression));
  }

  /** Refreshes the cached queries that read this plan. */
  public static void recache(SparkSession session, LogicalPlan plan) {
    session.sharedState().cacheManager().recacheByPlan(classic(session), plan);
  }

  private static WriteToDataSourceV2Exec progressNode(Dataset<Row> batch) {
    return (WriteToDataSourceV2Exec) batch.queryExecution().executedPlan();
  }

  private static org.apache.spark.sql.classic.SparkSession classic(SparkSession session) {
    return (org.apache.spark.sql.classic.SparkSession) session;
  }

  private record NeverRun(Table sink) implements BatchWrite {
    @Override
    public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
      throw new IllegalStateException(sink + " runs its own write");
    }

    @Override
    public void commit(WriterCommitMessage[] messages) {}

    @Override
    public void abort(WriterCommitMessage[] messages) {}

    @Override
    public String toString() {
      return sink.toString();
    }
  }
}
