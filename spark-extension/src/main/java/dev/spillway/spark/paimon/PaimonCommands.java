package dev.spillway.spark.paimon;

import java.util.Optional;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.MergeIntoPaimonDataEvolutionTable;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.spark.commands.UpdatePaimonDataEvolutionTableCommand;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.spark.commands.WithFileStoreTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * What Paimon's connector tells only by its classes or its messages. {@code PaimonAssumptionsTest}
 * holds each.
 */
public final class PaimonCommands {
  private PaimonCommands() {}

  /** Empty unless the plan is one of Paimon's own commands for an UPDATE, a DELETE or a MERGE. */
  public static Optional<Operation> rowLevelOperationOf(Class<?> plan) {
    if (plan == DeleteFromPaimonTableCommand.class) {
      return Optional.of(Operation.DELETE);
    } else if (plan == UpdatePaimonTableCommand.class
        || plan == UpdatePaimonDataEvolutionTableCommand.class) {
      return Optional.of(Operation.UPDATE);
    }
    return plan == MergeIntoPaimonTable.class || plan == MergeIntoPaimonDataEvolutionTable.class
        ? Optional.of(Operation.MERGE)
        : Optional.empty();
  }

  /** The target of such a command. */
  public static FileStoreTable tableOf(LogicalPlan command) {
    return command instanceof UpdatePaimonDataEvolutionTableCommand update
        ? PaimonTables.of(update.v2Table()).orElseThrow()
        : ((WithFileStoreTable) command).table();
  }

  /**
   * Whether Paimon's commit failed because another job had removed its files. It has no type for
   * this.
   */
  public static boolean isConflict(Throwable failure) {
    return ExceptionUtils.findThrowableWithMessage(failure, "conflicts detected").isPresent();
  }
}
