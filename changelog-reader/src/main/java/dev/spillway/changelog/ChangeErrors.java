package dev.spillway.changelog;

import java.io.FileNotFoundException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Every error that a user of the change reader can meet: the problem, its cause and the remedy. */
public final class ChangeErrors {
  private static final String NEW_CHECKPOINT =
      "start it with a new checkpoint and no starting version, and rebuild its output; with"
          + " 'consumer-id', also set 'consumer.ignore-progress'='true' for that start.";
  static final String START_OVER =
      "If the query writes to a Paimon table, restart it with the write option 'resync'='true', which"
          + " rebuilds that table from a full read. Otherwise "
          + NEW_CHECKPOINT;

  private ChangeErrors() {}

  public static ChangeReadException unknownOption(String key, List<String> known) {
    return error("Unknown option '%s'. The options are: %s.", key, String.join(", ", known));
  }

  public static ChangeReadException misspelledOption(String key, String intended) {
    return error(
        "Unknown option '%s', which would have no effect. Use %s instead, or remove it.",
        key, intended);
  }

  public static ChangeReadException badOption(String key, String value, String accepted) {
    return error("Option '%s' cannot be '%s'. It accepts %s.", key, value, accepted);
  }

  public static ChangeReadException conflictingOptions(String first, String second) {
    return error("Options '%s' and '%s' cannot be used together. Remove one.", first, second);
  }

  public static ChangeReadException missingOption(String needed, String neededBy) {
    return error("%s needs %s, which is not set. Set it.", neededBy, needed);
  }

  public static ChangeReadException misplacedOption(String key, String where, String remedy) {
    return error("Option '%s' does not apply to %s. %s", key, where, remedy);
  }

  public static ChangeReadException unsupported(String table, String cause, String remedy) {
    return error("Changes of %s cannot be rebuilt on read: %s. %s", table, cause, remedy);
  }

  public static ChangeReadException badArguments(String problem) {
    return error(
        "Cannot call paimon_changes: %s. Call it as paimon_changes('db.table', start[, end][, net => true]),"
            + " with constant snapshot ids, tag names or timestamps.",
        problem);
  }

  public static ChangeReadException badRange(String table, String cause, String available) {
    return error(
        "Cannot read changes of %s: %s. The table has %s. Choose a range within them.",
        table, cause, available);
  }

  public static ChangeReadException tagOrTime(String table, String text) {
    return error(
        "Cannot read changes of %s: it has tags with names like '%s', but none of that name, which may"
            + " have expired. Name a tag that exists, or write TIMESTAMP '%2$s' to mean the time.",
        table, text);
  }

  public static ChangeReadException tagOrVersion(String table, String option, String text) {
    return error(
        "Cannot read changes of %s: '%s' is %s, which is both a tag and a version. Rename the tag with"
            + " sys.rename_tag. Or call paimon_changes, where only a string is a tag.",
        table, option, text);
  }

  public static ChangeReadException expired(String table, long from, long to, String available) {
    return resync(
        "Cannot read changes of %s: snapshots %d to %d are needed, but snapshot %d has expired and"
            + " the table has %s. Its changes are lost, so rebuild the output from a full read."
            + " For a stream: %s To prevent this, set 'consumer-id' on the stream"
            + " or raise 'snapshot.time-retained'.",
        table, from, to, from, available, START_OVER);
  }

  public static ChangeReadException rolledBack(String table, long snapshot) {
    return rewritten(table, "snapshot " + snapshot + " is no longer the commit that was read");
  }

  public static ChangeReadException schemaDiscarded(String table, long schema) {
    return rewritten(table, "schema " + schema + " is no longer the one that was read");
  }

  public static ChangeReadException mergeOptionChanged(
      String table, String option, long fromSchema, long toSchema) {
    return resync(
        "Cannot read changes of %s: the merge option '%s' changed between schema %d and schema %d,"
            + " which alters rows without a commit. Read from the second version after the change."
            + " For a stream: %s",
        table, option, fromSchema, toSchema, START_OVER);
  }

  public static ChangeReadException lookupSwitched(String table, long earlier, long later) {
    return resync(
        "Cannot read changes of %s: 'changelog-producer'='lookup' or 'force-lookup' was switched"
            + " between snapshots %d and %d while keys were in several levels, which alters how"
            + " they merge, and the table's own rows with it. Compact the table fully before such a"
            + " switch. For a stream: %s",
        table, earlier, later, START_OVER);
  }

  public static ChangeReadException columnChanged(String table, String column, String how) {
    return error(
        "Cannot continue reading changes of %s: column '%s' was %s after the query was defined."
            + " Load the table again and restart the query; its checkpoint stays valid.",
        table, column, how);
  }

  public static ChangeReadException replaced(String table, long schema) {
    return resync(
        "Cannot read changes of %s: REPLACE TABLE gave it other columns in schema %d, and rows"
            + " from before and after that do not fit one set of columns. Read only versions"
            + " written after the replacement. For a stream: %s",
        table, schema, START_OVER);
  }

  public static ChangeReadException inconsistentHistory(String table, long snapshot) {
    return resync(
        "Cannot read changes of %s: the delta of snapshot %d does not lead from the previous"
            + " snapshot to it, as happens after a manifest repair. Read from a later version."
            + " For a stream: %s",
        table, snapshot, START_OVER);
  }

  public static ChangeReadException hiddenFiles(String table, long snapshot) {
    return resync(
        "Cannot read changes of %s: reads of snapshot %d leave out rows that no commit deleted. A"
            + " compaction without Spillway repeated one that rollback_to_as_latest had undone. Tag"
            + " the snapshot before that compaction, call sys.compact_manifest, and insert the tag's"
            + " rows that the table should still have. Then read from a later version. For a stream: %s",
        table, snapshot, START_OVER);
  }

  public static ChangeReadException inexactHandOver(String table, String from, String cause) {
    return error(
        "Cannot resume %s from %s, which Paimon's own source wrote: %s. Let that source catch up"
            + " while the writers are paused and switch then. Otherwise %s",
        table, from, cause, NEW_CHECKPOINT);
  }

  public static ChangeReadException unreadableOffset(String json, @Nullable Throwable cause) {
    return new ChangeReadException(
        "Cannot read the checkpoint's offset "
            + json
            + ": it is damaged, or was written by a newer Spillway or another source. Use the"
            + " release that wrote it. Otherwise "
            + NEW_CHECKPOINT,
        cause);
  }

  public static ChangeReadException missingFile(
      String table, long snapshot, FileNotFoundException cause) {
    return new ChangeReadException(
        String.format(
            Locale.ROOT,
            "Cannot read the changes in snapshot %d of %s: a data file is gone, or cannot be opened: %s."
                + " If it is gone, its snapshot most likely expired during the read. Then set"
                + " 'consumer-id' on the stream or raise"
                + " 'snapshot.time-retained', and rebuild the output from a full read.",
            snapshot,
            table,
            cause.getMessage()),
        cause);
  }

  private static ChangeReadException rewritten(String table, String problem) {
    return resync(
        "Cannot continue reading changes of %s: %s. A rollback, a branch fast-forward or a"
            + " re-creation of the table replaced it, so rows already emitted cannot be retracted. %s",
        table, problem, START_OVER);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  static ChangeReadException error(String format, Object... arguments) {
    return new ChangeReadException(String.format(Locale.ROOT, format, arguments), null);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  static ChangeReadException resync(String format, Object... arguments) {
    return new ResyncRequiredException(String.format(Locale.ROOT, format, arguments));
  }
}
