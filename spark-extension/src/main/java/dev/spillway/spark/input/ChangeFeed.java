package dev.spillway.spark.input;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.plan.BatchRange;
import java.util.Optional;
import org.apache.spark.sql.connector.catalog.SupportsRead;

/** A table's changes as Spillway reads them, with what a write needs to know of them. */
public interface ChangeFeed extends SupportsRead {
  /** The column that {@link #withVersion} adds. */
  String HIDDEN_VERSION = "_spillway_version";

  SourceTable source();

  /** The column of kinds. Empty unless each row is one change, and every kind shows. */
  Optional<String> kindColumn();

  /** The same changes and offsets. If they show no version, it is added as a last column. */
  ChangeFeed withVersion();

  /** Empty for a stream. */
  Optional<BatchRange> range();

  /** Where this stream would start to read the current rows, whatever its options say. */
  Position fullRead();
}
