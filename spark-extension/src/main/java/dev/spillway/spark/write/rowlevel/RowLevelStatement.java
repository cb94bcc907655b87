package dev.spillway.spark.write.rowlevel;

import dev.spillway.arrow.support.Fallback;
import dev.spillway.spark.write.InputSupport;
import dev.spillway.spark.write.StockWrite;
import dev.spillway.spark.write.WriteErrors;
import dev.spillway.spark.write.WriterChoice;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.spark.commands.SchemaEvolutionHelper$;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.spark.commands.WithFileStoreTable;
import org.apache.paimon.spark.util.OptionUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * An UPDATE, DELETE or MERGE of a Paimon table.
 *
 * @param plan one of Paimon's commands, or the {@link RowLevelWrite} that Spark made of it
 */
public record RowLevelStatement(LogicalPlan plan, FileStoreTable table, Operation operation) {
  /** Empty for any other statement. */
  public static Optional<RowLevelStatement> of(LogicalPlan plan) {
    if (plan instanceof RowLevelWrite rewrite
        && rewrite.originalTable() instanceof DataSourceV2Relation relation
        && relation.table() instanceof SparkTable paimon
        && paimon.getTable() instanceof FileStoreTable table) {
      Operation operation = Operation.valueOf(rewrite.operation().command().name());
      return Optional.of(new RowLevelStatement(plan, table, operation));
    }
    if (plan instanceof WithFileStoreTable command) {
      // By name, which also finds the commands for tables with data evolution.
      return RowLevelSupport.OPERATIONS.stream()
          .filter(
              operation -> plan.nodeName().toUpperCase(Locale.ROOT).startsWith(operation.name()))
          .findFirst()
          .map(operation -> new RowLevelStatement(plan, command.table(), operation));
    }
    return Optional.empty();
  }

  /** A DELETE that only marks rows in deletion vectors has no writer to choose. */
  public boolean writesData() {
    return RowLevelSupport.writesData(table, operation);
  }

  /** Strict mode is about inserts, so it never refuses these. */
  public WriterChoice choice() {
    List<Fallback> reasons =
        Stream.concat(RowLevelSupport.reasons(table, operation).stream(), valueReasons()).toList();
    return reasons.isEmpty()
        ? new WriterChoice.Columnar()
        : new StockWrite(table.fullName(), reasons, true);
  }

  /** Runs one of Paimon's commands. */
  void run(SparkSession session) {
    if (plan instanceof MergeIntoPaimonTable merge) {
      merge(session, new MergePlan(merge));
    } else if (plan instanceof UpdatePaimonTableCommand update) {
      switch (storage()) {
        case CHANGED_KEYS -> new KeyChanges(session, table).update(update);
        case REWRITTEN_FILES -> new FileRewrites(session, table).update(update);
        case DELETION_VECTORS -> new VectorChanges(session, table).update(update);
      }
    } else if (storage() == Storage.CHANGED_KEYS) {
      new KeyChanges(session, table).delete((DeleteFromPaimonTableCommand) plan);
    } else {
      new FileRewrites(session, table).delete((DeleteFromPaimonTableCommand) plan);
    }
  }

  @Override
  public String toString() {
    return table.fullName() + ", " + operation + ", " + storage().description();
  }

  private Storage storage() {
    return Storage.of(table, operation);
  }

  private void merge(SparkSession session, MergePlan merge) {
    try {
      // A MERGE that fails on a repeated match leaves the schema as it was.
      if (merge.command().matchedActions().nonEmpty() && hasUnstoredSchema()) {
        PaimonUtils.createDataset(session, merge.matchCheck()).count();
      }
      SchemaEvolutionHelper$.MODULE$.commitEvolvedSchemaAtExecution(
          table, merge.command().relation(), session);
      switch (storage()) {
        case CHANGED_KEYS -> new KeyChanges(session, table).merge(merge);
        case REWRITTEN_FILES -> new FileRewrites(session, table).merge(merge);
        case DELETION_VECTORS -> new VectorChanges(session, table).merge(merge);
      }
    } catch (Exception failure) {
      boolean repeated =
          ExceptionUtils.getThrowableList(failure).stream()
              .anyMatch(
                  cause ->
                      cause instanceof SparkThrowable error
                          && "MERGE_CARDINALITY_VIOLATION".equals(error.getCondition()));
      if (repeated) {
        throw WriteErrors.repeatedMatch(table.fullName(), failure);
      }
      throw failure;
    }
  }

  /** Under {@code write.merge-schema}, Paimon's analysis adds a MERGE's new columns in memory. */
  private boolean hasUnstoredSchema() {
    return OptionUtils.writeMergeSchemaEnabled()
        && !table.schemaManager().schemaExists(table.schema().id());
  }

  /** The writer's own check of its input, made while Paimon can still take the statement. */
  private Stream<Fallback> valueReasons() {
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
