package dev.spillway.spark.sink;

import java.util.Optional;
import org.apache.spark.sql.connector.catalog.Table;

/** A stream of changes that can also say which commit each one belongs to. */
public interface VersionedChanges {
  /**
   * The same stream, with the same offsets, and a last column {@code _commit_version}. Empty unless
   * this one has a {@code rowkind} column and no such column yet.
   */
  Optional<Table> withCommitVersion();
}
