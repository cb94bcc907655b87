package dev.spillway.spark.shim;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.commands.PaimonRowLevelCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.write.RowLevelOperationInfoImpl;
import org.apache.spark.sql.connector.write.RowLevelOperationTable;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The target of an UPDATE, DELETE or MERGE, in each form that it takes: Spark's statement, Paimon's
 * command, or Spark's rewrite into a write.
 */
public final class RowLevelPlans {
  private RowLevelPlans() {}

  /** Empty for any other plan. */
  public static Optional<DataSourceV2Relation> targetOf(LogicalPlan plan) {
    LogicalPlan holder;
    if (plan instanceof RowLevelWrite rewrite) {
      holder = (LogicalPlan) rewrite.originalTable();
    } else if (isSparksStatement(plan) || plan instanceof PaimonRowLevelCommand) {
      // In all of these, the target comes before any other table.
      holder = plan;
    } else {
      return Optional.empty();
    }
    return PlanParts.of(holder).stream()
        .filter(DataSourceV2Relation.class::isInstance)
        .map(DataSourceV2Relation.class::cast)
        .findFirst();
  }

  /** The table that one of Paimon's commands commits through. Its target may hold another. */
  public static Optional<FileStoreTable> committerOf(LogicalPlan plan) {
    return plan instanceof PaimonRowLevelCommand command
        ? Optional.of(command.table())
        : Optional.empty();
  }

  /** The same statement, which commits through another object for its table. */
  public static LogicalPlan withTable(LogicalPlan plan, FileStoreTable table) {
    SparkTable replacement = SparkTable.of(table);
    if (plan instanceof RowLevelWrite rewrite) {
      return withNewOperation(rewrite, (SupportsRowLevelOperations) replacement);
    } else if (isSparksStatement(plan)) {
      List<LogicalPlan> children = new ArrayList<>(Scala.list(plan.children()));
      children.set(0, replace(children.get(0), targetOf(plan).orElseThrow().table(), replacement));
      return plan.withNewChildrenInternal(Scala.seq(children).toIndexedSeq());
    }
    return mapArguments(
        plan,
        argument ->
            argument instanceof FileStoreTable
                ? table
                : argument instanceof SparkTable ? replacement : argument);
  }

  private static boolean isSparksStatement(LogicalPlan plan) {
    return plan instanceof DeleteFromTable
        || plan instanceof UpdateTable
        || plan instanceof MergeIntoTable;
  }

  /** Spark finds the rewrite's scan by the identity of the table that it shares with the write. */
  private static LogicalPlan withNewOperation(
      RowLevelWrite rewrite, SupportsRowLevelOperations table) {
    Table old = ((DataSourceV2Relation) rewrite.table()).table();
    Object original = rewrite.originalTable();
    var info =
        new RowLevelOperationInfoImpl(
            rewrite.operation().command(), CaseInsensitiveStringMap.empty());
    Table fresh =
        new RowLevelOperationTable(table, table.newRowLevelOperationBuilder(info).build());
    return mapArguments(
        (LogicalPlan) rewrite,
        argument -> {
          if (argument.equals(original) && argument instanceof DataSourceV2Relation target) {
            return replace(target, target.table(), table);
          }
          return argument instanceof LogicalPlan part ? replace(part, old, fresh) : argument;
        });
  }

  @SuppressWarnings("ReferenceEquality") // Another scan of the table has an equal one.
  private static LogicalPlan replace(LogicalPlan plan, Table old, Table fresh) {
    if (plan instanceof DataSourceV2Relation relation && relation.table() == old) {
      return relation.copy(
          fresh, relation.output(), relation.catalog(), relation.identifier(), relation.options());
    }
    // Not mapChildren, which keeps a child that equals its replacement.
    return plan.children().isEmpty()
        ? plan
        : plan.withNewChildrenInternal(
            Scala.seq(
                    Scala.list(plan.children()).stream()
                        .map(it -> replace(it, old, fresh))
                        .toList())
                .toIndexedSeq());
  }

  private static LogicalPlan mapArguments(LogicalPlan plan, UnaryOperator<Object> change) {
    return plan.makeCopy(
        IntStream.range(0, plan.productArity())
            .mapToObj(plan::productElement)
            .map(change)
            .toArray());
  }
}
