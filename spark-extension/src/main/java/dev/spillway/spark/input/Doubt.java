package dev.spillway.spark.input;

import dev.spillway.SpillwayException;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** Why a query may not keep its target right, and what to do instead. */
record Doubt(String cause, String remedy) {
  private static final String DOWNSTREAM =
      "Keep a replica with this query, and do the rest in a materialized view over it.";

  static Doubt operator(String name) {
    return new Doubt(
        "the operator %s may not treat a retraction as it treated the row".formatted(name),
        DOWNSTREAM);
  }

  static Doubt join(String problem) {
    return new Doubt(
        "it has a join %s, and a change on that side would not reach the rows already written"
            .formatted(problem),
        "Keep a replica of each side, and join them in a materialized view.");
  }

  static Doubt unionWithRows() {
    return new Doubt(
        "it has a union of changes with rows that are none",
        "Write those rows with a query of their own.");
  }

  static Doubt union(Feed first, Feed second) {
    return new Doubt(
        "it has a union of two reads, of %s and of %s. Their '_commit_version' gives no common order, so a row that moves between them can be lost"
            .formatted(first.name(), second.name()),
        "Add to the target's key a column that is another constant in each input. For one table, read it once and use that DataFrame in each input.");
  }

  static Doubt unstable(String what) {
    return new Doubt(
        "%s depends on chance, the clock or the commit, so a row's retraction would not match the row"
            .formatted(what),
        "Compute it from the row's own columns.");
  }

  static Doubt blindToKind(Feed feed, String what) {
    return new Doubt(
        "%s never looks at '%s', so it takes deletes and old rows for new ones"
            .formatted(what, feed.kindColumn()),
        "Keep that column in the query. For totals, write the changes themselves to an 'aggregation' table.");
  }

  static Doubt mixedKindFilter(Expression condition) {
    return new Doubt(
        "the condition %s can treat a row and its retraction differently"
            .formatted(condition.sql()),
        "Filter on the kind and on the other columns in separate conditions.");
  }

  static Doubt halfOfUpdates(Feed feed) {
    return new Doubt(
        "an update needs both its rows here, and 'update_preimage' (-U) or 'update_postimage' (+U) does not reach the target",
        "Read %s with 'readChangeFeed', and filter out neither.".formatted(feed.name()));
  }

  static Doubt noOrder() {
    return new Doubt(
        "it has no '_commit_version', and a key's changes can come from several tasks in any order",
        "Read with 'readChangeFeed', and keep '_commit_version' in the query.");
  }

  static Doubt runningTotals() {
    return new Doubt(
        "update mode gives running totals, and the table's merge engine would add those up",
        "Write to a table with the default merge engine, or leave the aggregation to the table.");
  }

  SpillwayException refusal(FileStoreTable target) {
    return new SpillwayException(
        """
        Cannot keep %s right with this query: %s. %s If you know that it is right, set the write \
        option 'checkQuery' to false.\
        """
            .formatted(target.fullName(), cause, remedy));
  }
}
