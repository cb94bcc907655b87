package dev.spillway.spark.input;

import dev.spillway.SpillwayException;
import java.util.List;
import org.apache.paimon.types.RowKind;

/** The errors about a write's input. Each gives the problem, the cause and the remedy. */
final class InputErrors {
  private InputErrors() {}

  static SpillwayException cannotApply(String column, String table, String cause, String remedy) {
    return new SpillwayException(
        "Cannot apply the changes in the column '%s' to %s: %s. %s"
            .formatted(column, table, cause, remedy));
  }

  static SpillwayException unknownColumns(String table, List<String> columns) {
    return new SpillwayException(
        """
        Cannot write to %s: the input has the columns %s, which the table lacks. Drop them from \
        the input, add them to the table, or set the write option 'write.merge-schema' to true.\
        """
            .formatted(table, columns));
  }

  static SpillwayException missingKey(String table, List<String> columns) {
    return new SpillwayException(
        """
        Cannot write to %s: columns go by name, and the input lacks %s of the primary key. Add or \
        rename them in the query.\
        """
            .formatted(table, columns));
  }

  static SpillwayException ambiguousOrder(String table, String column, List<String> unknown) {
    return new SpillwayException(
        """
        Cannot write to %s: the input's columns fit neither by order nor by name. Its '%s' is in \
        another place in the table, and the table lacks %s. Give the columns the table's names.\
        """
            .formatted(table, column, unknown));
  }

  static String notOnlyInserts(Feed feed) {
    return """
        Cannot go on: %s has deleted or updated a row, and this query never looks at '%s', so it \
        would take the old row for a new one. Apply the changes to a primary-key table, or keep \
        only the inserts with the filter %2$s = '%s'.\
        """
        .formatted(feed.name(), feed.kindColumn(), feed.spelling().word(RowKind.INSERT));
  }

  static String nullInPartialUpdate(String table, String column) {
    return """
        Cannot apply a change to %s: it sets '%s' to null, which a partial-update table takes for \
        "no change" outside a sequence group. Write to a table with the default merge engine, or \
        with a sequence group for that column.\
        """
        .formatted(table, column);
  }
}
