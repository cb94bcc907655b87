package dev.spillway.changelog;

import static dev.spillway.changelog.ChangeErrors.START_OVER;
import static dev.spillway.changelog.ChangeErrors.error;
import static dev.spillway.changelog.ChangeErrors.resync;

/** Errors for a table whose stored rows have come to mean something else. */
public final class TableErrors {
  private TableErrors() {}

  public static ChangeReadException retyped(String table, String column, String from, String to) {
    return resync(
        "Cannot read changes of %s: column '%s' decides how rows merge, and its type changed from %s"
            + " to %s, which can compare or add up its values otherwise and so alters rows without a"
            + " commit. Read from the second version after the change. For a stream: %s",
        table, column, from, to, START_OVER);
  }

  public static ChangeReadException vectorsSwitched(String table, long earlier, long later) {
    return resync(
        "Cannot read changes of %s: 'deletion-vectors.enabled' was switched between snapshots %d and"
            + " %d while the table was not fully compacted, which shows or hides rows without a"
            + " commit. Read only versions written after the switch. For a stream: %s",
        table, earlier, later, START_OVER);
  }

  public static ChangeReadException keyShownTwice(String table, long snapshot) {
    return resync(
        "Cannot read changes of %s: around snapshot %d it can show one key twice, as happens when"
            + " 'deletion-vectors.enabled' is switched on before a full compaction. Compact it with"
            + " CALL sys.compact, and read only later versions. For a stream: %s",
        table, snapshot, START_OVER);
  }

  public static ChangeReadException keyInTwoBuckets(String table, long snapshot) {
    return resync(
        "Cannot read changes of %s: around snapshot %d it shows one key in two buckets of a"
            + " partition, as concurrent writers or 'cross-partition-upsert.index-ttl' allow."
            + " Read ranges that hold no"
            + " overwrite, without net changes. For a stream: %s",
        table, snapshot, START_OVER);
  }

  public static ChangeReadException switchWouldAlterRows(String table, boolean keyed) {
    return error(
        "Cannot alter %s: 'changelog-producer'='lookup' and 'deletion-vectors.enabled'"
            + " decide what its files mean, so this switch would alter rows that are stored. Pause its"
            + " writers, run %s, and then alter it. Without 'lookup', Flink and other engines no longer"
            + " get the old rows of updates, which only Spillway can rebuild.",
        table,
        keyed
            ? "CALL sys.compact(table => '" + table + "')"
            : "INSERT OVERWRITE " + table + " SELECT * FROM " + table);
  }

  public static ChangeReadException topLevelWouldMove(String table, int levels) {
    return error(
        "Cannot alter %s: its number of levels would change, and Paimon's writers would then overlook"
            + " the rows in its old top level. That number is 'num-levels', or else follows"
            + " 'num-sorted-run.compaction-trigger'. Keep it with 'num-levels'='%s'.",
        table, levels);
  }

  public static ChangeReadException mayHaveOverflowed(
      String table, String column, String from, String to) {
    return resync(
        "Cannot read changes of %s: the totals in column '%s' may have had an overflow as %s, which"
            + " its new type %s undoes without a commit. Read from the second version after the"
            + " change. For a stream: %s",
        table, column, from, to, START_OVER);
  }

  public static ChangeReadException replacedOrRenamed(String table, long schema, long tagged) {
    return error(
        "Cannot read changes of %s: either REPLACE TABLE gave it other columns in schema %d or one was"
            + " renamed, and the commit that would tell has expired. So the rows of the tag on version %d"
            + " may not fit today's columns. Read from a later tag, or read that one with VERSION AS OF.",
        table, schema, tagged);
  }
}
