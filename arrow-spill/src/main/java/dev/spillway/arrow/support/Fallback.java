package dev.spillway.arrow.support;

/**
 * One reason why Paimon's own code does a job.
 *
 * @param detail the option or column behind it
 * @param remedy what a user can do about it, as one or more sentences
 */
public record Fallback(Reason reason, String detail, String remedy) {
  /** Each has a row in {@code docs/compatibility.md}. */
  public enum Reason {
    BUCKET_MODE,
    FILE_FORMAT,
    COLUMN_TYPE,
    INPUT_CHANGELOG,
    FILE_INDEX,
    ROW_TRACKING,
    CLUSTERING,
    PARQUET_OPTION,
    LEGACY_TIMESTAMPS,
    TABLE_OPTION,
    INPUT_COLUMNS,
    ROW_LEVEL_COMMAND
  }

  /** The name and the detail, without the remedy. */
  @Override
  public String toString() {
    return reason + ": " + detail;
  }
}
