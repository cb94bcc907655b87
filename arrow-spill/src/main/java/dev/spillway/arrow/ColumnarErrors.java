package dev.spillway.arrow;

import dev.spillway.SpillwayException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Every error that the data path shows to a user: the problem, the cause and the remedy. */
public final class ColumnarErrors {
  private ColumnarErrors() {}

  public static SpillwayException nullInRequiredColumn(String table, String column) {
    return new SpillwayException(
        "Cannot write null to non-null column(%s) of table %s: the input holds a null there. Filter or replace the nulls, or drop the column's NOT NULL constraint."
            .formatted(column, table));
  }

  public static SpillwayException nullInRequiredField(String field) {
    return new SpillwayException(
        "Cannot write null to %s: it is NOT NULL or a map key, and the input or a merge function gave a null. Filter or replace the nulls, or make the field nullable."
            .formatted(field));
  }

  public static SpillwayException badRowKind(String table, String column, @Nullable String value) {
    return new SpillwayException(
        "Cannot write to table %s: its rowkind.field, %s, holds %s. Give each row one of +I, -U, +U or -D."
            .formatted(table, column, value == null ? "null" : "'" + value + "'"));
  }

  public static SpillwayException badParquetNumber(
      String key, @Nullable String value, long min, long max) {
    return new SpillwayException(
        "Cannot write Parquet: %s is '%s', which is no usable number. Set it to a whole number from %d to %d, without a unit."
            .formatted(key, value, min, max));
  }

  public static SpillwayException valuesTooLarge(long bytes) {
    return new SpillwayException(
        "Cannot hold %d bytes of one column at once: Arrow and Parquet address at most 2 GiB. Split the largest values, or store them as BLOB."
            .formatted(bytes));
  }

  public static SpillwayException replacedStruct(String table, String column) {
    return new SpillwayException(
        "Cannot read column '%s' of table %s: some files have none of the present fields of a struct in it, and they need Paimon's reader, which takes such a struct for NULL. If SELECT * reads the table, overwrite it with its own rows, which gives them new row ids if it tracks those. Otherwise leave the column out of the query, or set spark.spillway.scan.enabled to false if NULL will do for those rows."
            .formatted(column, table));
  }

  public static SpillwayException damagedSpill(String file, String cause) {
    return new SpillwayException(
        "Cannot read the spill file %s: %s. Nothing from this attempt is committed. Check the local disk, and run the write again."
            .formatted(file, cause));
  }

  public static SpillwayException damagedBatch(String cause) {
    return new SpillwayException(
        "Cannot read a spilled or shuffled batch: %s. Nothing from this attempt is committed. Check the executor's disk and memory, and run the write again."
            .formatted(cause));
  }

  public static SpillwayException spillFailed(String file, IOException cause) {
    return new SpillwayException(
        "Cannot write the spill file %s: %s. Free space on the local disk, or bound spills with write-buffer-spill.max-disk-size."
            .formatted(file, cause.getMessage()),
        cause);
  }

  public static SpillwayException writerBroken(String table) {
    return new SpillwayException(
        "Cannot go on writing table %s: an earlier step of this task failed and may have dropped rows. See the earlier error, and run the write again."
            .formatted(table));
  }
}
