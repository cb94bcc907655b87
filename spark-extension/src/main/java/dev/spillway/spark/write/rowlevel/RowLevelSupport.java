package dev.spillway.spark.write.rowlevel;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.Refusal.Reason;
import dev.spillway.arrow.support.TableSupport;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/** Which of a table's UPDATE, DELETE and MERGE statements the columnar writer takes. */
public final class RowLevelSupport {
  private static final List<Operation> OPERATIONS =
      List.of(Operation.DELETE, Operation.UPDATE, Operation.MERGE);

  private RowLevelSupport() {}

  /** Every reason to leave any of these statements to stock Paimon. */
  public static List<Refusal> reasons(FileStoreTable table) {
    return OPERATIONS.stream()
        .flatMap(operation -> reasons(table, operation).stream())
        .distinct()
        .toList();
  }

  private static boolean writesData(FileStoreTable table, Operation operation) {
    return operation != Operation.DELETE
        || Storage.of(table, operation) != Storage.DELETION_VECTORS;
  }

  static List<Refusal> reasons(FileStoreTable table, Operation operation) {
    CoreOptions options = table.coreOptions();
    List<Refusal> reasons =
        new ArrayList<>(
            writesData(table, operation) ? TableSupport.reasons(table, false) : List.of());
    if (options.dataEvolutionEnabled()) {
      reasons.add(
          because(
              "the statement writes single columns of a table with data evolution",
              "Copy the rows to a new table without 'data-evolution.enabled'."));
    }
    if (!table.primaryKeys().isEmpty() && Storage.of(table, operation) == Storage.REWRITTEN_FILES) {
      // The new files would be hidden until a compaction, or would need a commit of their own.
      if (options.batchScanSkipLevel0()) {
        reasons.add(
            because(
                "a DELETE would rewrite the files of a first-row table",
                "Delete whole partitions, or replace the rows with INSERT OVERWRITE."));
      } else if (table.bucketMode() == BucketMode.POSTPONE_MODE) {
        reasons.add(
            because(
                "a DELETE would rewrite the files of a table with postpone buckets",
                "Set the merge engine's 'remove-record-on-delete' option."));
      }
    }
    return reasons;
  }

  private static Refusal because(String detail, String remedy) {
    return new Refusal(Reason.ROW_LEVEL_COMMAND, detail, remedy);
  }
}
