package dev.spillway.spark.write.rowlevel;

import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.table.FileStoreTable;

/** How Paimon stores what an UPDATE, DELETE or MERGE does to a table. */
enum Storage {
  /** Each changed key gets a new record, or one that deletes it. */
  CHANGED_KEYS("changed keys"),
  /** Each file with a changed row is written again. */
  REWRITTEN_FILES("copy-on-write"),
  /** Old rows are marked in their files' deletion vectors, and new rows are appended. */
  DELETION_VECTORS("deletion vectors");

  private final String description;

  Storage(String description) {
    this.description = description;
  }

  static Storage of(FileStoreTable table, Operation operation) {
    CoreOptions options = table.coreOptions();
    if (!table.primaryKeys().isEmpty() && (operation != Operation.DELETE || deletesKeys(options))) {
      return CHANGED_KEYS;
    }
    return options.deletionVectorsEnabled() ? DELETION_VECTORS : REWRITTEN_FILES;
  }

  private static boolean deletesKeys(CoreOptions options) {
    return switch (options.mergeEngine()) {
      case DEDUPLICATE -> true;
      case PARTIAL_UPDATE ->
          options.toConfiguration().get(CoreOptions.PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE);
      case AGGREGATE -> options.aggregationRemoveRecordOnDelete();
      case FIRST_ROW -> false;
    };
  }

  String description() {
    return description;
  }
}
