package dev.spillway.arrow;

/**
 * One reason why Spillway does not do a job. Paimon's own code then does it, or it fails.
 *
 * @param name a {@link Reason}, or the option at fault
 * @param detail the option or column behind it
 * @param remedy what a user can do about it, as one or more sentences
 */
public record Refusal(String name, String detail, String remedy) {
  public Refusal(Reason reason, String detail, String remedy) {
    this(reason.name(), detail, remedy);
  }

  /** Why Paimon's own code does a job. Each has a row in {@code docs/compatibility.md}. */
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
    return name + ": " + detail;
  }
}
