package dev.spillway.changelog.split;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * One commit's effect on one group of keys. Before it, the table is {@code shared} and {@code
 * removed}; after it, {@code shared} and {@code added}.
 *
 * @param levelsHoldTotals whether a record above level 0 already includes the deeper levels
 * @param shared the files that stay, as far as they overlap the others' key ranges
 */
public record CommitFiles(
    long snapshot,
    long timeMillis,
    boolean levelsHoldTotals,
    List<BucketFile> removed,
    List<BucketFile> added,
    List<BucketFile> shared)
    implements Serializable {

  /** The files that hold the candidate keys. */
  public List<BucketFile> changed() {
    return Stream.concat(removed.stream(), added.stream()).toList();
  }
}
