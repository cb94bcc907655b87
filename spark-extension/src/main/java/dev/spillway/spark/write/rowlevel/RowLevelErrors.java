package dev.spillway.spark.write.rowlevel;

import dev.spillway.SpillwayException;
import java.util.List;
import org.apache.spark.sql.catalyst.util.QuotingUtils;

/** Why an UPDATE, DELETE or MERGE is refused. Each gives the problem, the cause and the remedy. */
final class RowLevelErrors {
  private RowLevelErrors() {}

  /** A task raises it. */
  static String changedKey(String table, String column) {
    return """
    Nothing was merged into %s: an UPDATE clause changes the key column '%s', which would leave \
    the old row beside the new one. Insert the row under its new key, and delete the old one.\
    """
        .formatted(table, column);
  }

  static SpillwayException deletedAndInserted(String table, Object key, String cause) {
    return new SpillwayException(
        """
        Nothing was merged into %s: the statement both deletes and inserts the key %s, and %s. \
        Match on the primary key alone, and UPDATE such rows.\
        """
            .formatted(table, key, cause));
  }

  static SpillwayException deleteUnderKindField(String table, String column) {
    return new SpillwayException(
        """
        Nothing was merged into %s: Paimon's own writer takes each row's kind from \
        'rowkind.field', so a DELETE clause would delete nothing. Write UPDATE SET %s = '-D' in \
        its place.\
        """
            .formatted(table, QuotingUtils.quoteIdentifier(column)));
  }

  static SpillwayException sharedFolder(String table, String folder) {
    return new SpillwayException(
        """
        Nothing was changed in %s: some of its partitions share the folder %s, and Paimon's own \
        writer would mix up their deletion vectors. A blank value and the default partition's \
        name go where NULL does. Overwrite the whole table with rows that use only one of those.\
        """
            .formatted(table, folder));
  }

  static SpillwayException defaultsUnderV2(String table, List<String> columns) {
    return new SpillwayException(
        """
        Nothing was changed in %s: Paimon's V2 writer would store the defaults of '%s' for the \
        nulls of rows that it only carries over. Run the statement with \
        spark.paimon.write.use-v2-write=false.\
        """
            .formatted(table, String.join("', '", columns)));
  }

  static SpillwayException columnsChanged(String table) {
    return new SpillwayException(
        """
        Nothing was changed in %s: its columns have changed since this session loaded it, so \
        rewritten rows could lose values. Run REFRESH TABLE on it, and then the statement again.\
        """
            .formatted(table));
  }
}
