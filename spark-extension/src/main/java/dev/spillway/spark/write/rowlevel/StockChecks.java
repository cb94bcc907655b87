package dev.spillway.spark.write.rowlevel;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.FileStorePathFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;

/** Refuses a statement that is left to Paimon, if Paimon would give a wrong result. */
record StockChecks(SparkSession session, FileStoreTable table, Storage storage) {
  void check(LogicalPlan command) {
    Rows.requireLatestColumns(table);
    if (command instanceof RowLevelWrite) {
      List<String> columns = new ColumnDefaults(table).columns();
      if (!columns.isEmpty()) {
        throw RowLevelErrors.defaultsUnderV2(table.fullName(), columns);
      }
    } else if (storage == Storage.DELETION_VECTORS) {
      checkFolders();
    } else if (command instanceof MergeIntoPaimonTable merge) {
      checkMerge(new MergePlan(merge));
    }
  }

  private void checkFolders() {
    if (table.partitionKeys().isEmpty()) {
      return;
    }
    FileStorePathFactory paths = table.store().pathFactory();
    Set<String> folders = new HashSet<>();
    for (BinaryRow partition : table.newSnapshotReader().partitions()) {
      String folder = paths.getPartitionString(partition);
      if (!folders.add(folder)) {
        throw RowLevelErrors.sharedFolder(table.fullName(), folder);
      }
    }
  }

  private void checkMerge(MergePlan merge) {
    var kindField = table.coreOptions().rowkindField();
    if (storage == Storage.CHANGED_KEYS) {
      if (kindField.isPresent() && merge.deletes()) {
        throw RowLevelErrors.deleteUnderKindField(table.fullName(), kindField.get());
      }
      var clashes = new KeyClashes(session, merge);
      if (clashes.canLoseInsert(false)) {
        MergeJoins.run(
            session,
            merge,
            joins -> clashes.refuse(KeyChanges.changes(session, joins, joins.target()), false));
      }
    } else if (merge.changesUnmatchedRows() && merge.command().matchedActions().isEmpty()) {
      // It would write a row of a rewritten file once for each of its matches.
      MergeJoins.run(session, merge, MergeJoins::checkMatches);
    }
  }
}
