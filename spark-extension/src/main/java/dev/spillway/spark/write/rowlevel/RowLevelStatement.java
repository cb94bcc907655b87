package dev.spillway.spark.write.rowlevel;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.GuardedTables;
import dev.spillway.spark.paimon.PaimonCommands;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.RowLevelPlans;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import dev.spillway.spark.write.InlineCompaction;
import dev.spillway.spark.write.InputSupport;
import dev.spillway.spark.write.PaimonsWriter;
import dev.spillway.spark.write.StockWrite;
import dev.spillway.spark.write.WriterChoice;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.catalyst.analysis.PaimonRelation;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.MergeIntoPaimonDataEvolutionTable;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.spark.commands.SchemaEvolutionHelper$;
import org.apache.paimon.spark.commands.UpdatePaimonDataEvolutionTableCommand;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.spark.commands.WithFileStoreTable;
import org.apache.paimon.spark.util.OptionUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * An UPDATE, DELETE or MERGE of a Paimon table.
 *
 * @param plan one of Paimon's commands, or the {@link RowLevelWrite} that Spark made of it
 */
public record RowLevelStatement(LogicalPlan plan, FileStoreTable table, Operation operation) {
  /** Empty for any other statement. */
  public static Optional<RowLevelStatement> of(LogicalPlan plan) {
    if (plan instanceof RowLevelWrite rewrite) {
      return PaimonTables.ofRelation((LogicalPlan) rewrite.originalTable())
          .map(
              table ->
                  new RowLevelStatement(
                      plan, table, Operation.valueOf(rewrite.operation().command().name())));
    }
    return PaimonCommands.rowLevelOperationOf(plan.getClass())
        .map(operation -> new RowLevelStatement(plan, PaimonCommands.tableOf(plan), operation));
  }

  /** The same statement under a {@link CommitGuard}, whichever writer runs it. */
  public RowLevelStatement guarded(SparkSession session, WriterChoice choice) {
    // With data evolution, Paimon lets statements on different columns overlap, and checks them.
    if ((table.coreOptions().dataEvolutionEnabled() && partitionDrop().isEmpty())
        || GuardedTables.guardOf(table, CommitGuard.class).isPresent()) {
      return this;
    }
    FileStoreTable written =
        choice instanceof StockWrite ? PaimonsWriter.withOneTaskPerBucket(session, table) : table;
    FileStoreTable guarded = CommitGuard.of(table, CommitGuard.Reads.ROWS).on(written);
    return new RowLevelStatement(RowLevelPlans.withTable(plan, guarded), guarded, operation);
  }

  /** Strict mode is about inserts, so it never refuses these. */
  public WriterChoice choice() {
    return partitionDrop().isPresent() ? new WriterChoice.Columnar() : choiceForRows();
  }

  private WriterChoice choiceForRows() {
    List<Refusal> reasons =
        Stream.concat(RowLevelSupport.reasons(table, operation).stream(), valueReasons()).toList();
    return reasons.isEmpty()
        ? new WriterChoice.Columnar()
        : new StockWrite(
            table.fullName(), reasons, new DecimalSums(table.coreOptions(), table.rowType()), true);
  }

  /** What Paimon runs, if the statement is left to it. */
  public LogicalPlan forStock() {
    return plan instanceof RowLevelWrite || writesSingleColumns() ? plan : Corrections.of(this);
  }

  /** Has Paimon run {@link #forStock}, unless its result would be wrong. */
  public void runStock(SparkSession session, Runnable paimon) {
    new StockChecks(session, table, storage()).check(forStock());
    if (writesSingleColumns()) {
      refreshCache(session);
    }
    PaimonsWriter.run(table, paimon);
    refreshCache(session);
  }

  /** Runs one of Paimon's commands. */
  void run(SparkSession session, RowCounts counts) {
    if (partitionDrop().filter(drop -> drop.run(counts)).isPresent()) {
      return;
    } else if (partitionDrop().isPresent() && choiceForRows() instanceof StockWrite) {
      runStock(session, () -> ((RunnableCommand) forStock()).run(session));
      counts.markDeletedUncounted();
      return;
    }
    LogicalPlan command = Corrections.of(this);
    Changes changes = changes(session, ((WithFileStoreTable) command).table(), counts);
    if (command instanceof MergeIntoPaimonTable merge) {
      MergeJoins.run(session, new MergePlan(merge), joins -> merge(session, joins, changes));
    } else if (command instanceof UpdatePaimonTableCommand update) {
      changes.update(update);
    } else {
      changes.delete((DeleteFromPaimonTableCommand) command);
    }
  }

  /** Spark finds cached plans by the relation, which a statement may have given more columns. */
  void refreshCache(SparkSession session) {
    DataSourceV2Relation relation = relation();
    var columns = Scala.list(relation.output()).subList(0, table.rowType().getFieldCount());
    SinkPlans.recache(
        session, PlanCopies.withColumns(relation, Scala.seq(columns), relation.identifier()));
  }

  DataSourceV2Relation relation() {
    if (plan instanceof RowLevelWrite rewrite) {
      return (DataSourceV2Relation) rewrite.originalTable();
    } else if (plan instanceof DeleteFromPaimonTableCommand delete) {
      return delete.relation();
    } else if (plan instanceof UpdatePaimonTableCommand update) {
      return update.relation();
    } else if (plan instanceof UpdatePaimonDataEvolutionTableCommand update) {
      return update.relation();
    } else if (plan instanceof MergeIntoPaimonDataEvolutionTable merge) {
      return PaimonRelation.getPaimonRelation(merge.targetTable());
    }
    return ((MergeIntoPaimonTable) plan).relation();
  }

  @Override
  public String toString() {
    boolean drops = partitionDrop().isPresent();
    return "%s, %s, %s%s"
        .formatted(
            table.fullName(),
            operation,
            drops ? "whole partitions" : storage().description(),
            InlineCompaction.fallbackOf(table)
                .filter(unused -> !drops && storage() == Storage.CHANGED_KEYS)
                .map(text -> ", " + text)
                .orElse(""));
  }

  private Storage storage() {
    return Storage.of(table, operation);
  }

  private Changes changes(SparkSession session, FileStoreTable written, RowCounts counts) {
    return switch (storage()) {
      case CHANGED_KEYS -> new KeyChanges(session, written, counts);
      case REWRITTEN_FILES -> new FileRewrites(session, written, counts);
      case DELETION_VECTORS -> new VectorChanges(session, written, counts);
    };
  }

  /** Paimon's filter of partitions does not pad CHAR values. */
  private Optional<PartitionDrop> partitionDrop() {
    return BeforeOptimizer.truncation(plan)
        .filter(
            unused ->
                plan.expressions().forall(it -> new CharColumns(relation()).read(it).equals(it)))
        .map(truncation -> new PartitionDrop(table, truncation));
  }

  /** These commands need no correction, except that they may read the target from the cache. */
  private boolean writesSingleColumns() {
    return table.coreOptions().dataEvolutionEnabled() && operation != Operation.DELETE;
  }

  private void merge(SparkSession session, MergeJoins joins, Changes changes) {
    // A MERGE that fails on a repeated match leaves the schema as it was.
    if (joins.merge().command().matchedActions().nonEmpty() && hasUnstoredSchema()) {
      joins.checkMatches();
    }
    SchemaEvolutionHelper$.MODULE$.commitEvolvedSchemaAtExecution(table, relation(), session);
    changes.merge(joins);
  }

  /** Under {@code write.merge-schema}, Paimon's analysis adds a MERGE's new columns in memory. */
  private boolean hasUnstoredSchema() {
    return OptionUtils.writeMergeSchemaEnabled()
        && !table.schemaManager().schemaExists(table.schema().id());
  }

  /** The writer's own check of its input, made while Paimon can still take the statement. */
  private Stream<Refusal> valueReasons() {
    Stream<List<Expression>> assigned = Stream.empty();
    if (plan instanceof MergeIntoPaimonTable command) {
      MergePlan merge = new MergePlan(command);
      assigned = merge.actions().map(merge::values);
    } else if (plan instanceof UpdatePaimonTableCommand update) {
      assigned = Stream.of(Rows.updated(update));
    }
    return Stream.concat(
            Stream.of(SparkTypeUtils.fromPaimonRowType(table.rowType())),
            assigned.map(row -> Rows.select(row, Rows.names(table), plan).schema()))
        .flatMap(row -> InputSupport.reasons(row, table.rowType(), false).stream())
        .distinct();
  }
}
