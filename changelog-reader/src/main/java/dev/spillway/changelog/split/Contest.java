package dev.spillway.changelog.split;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * All files of a key range in which records may tie, before and after a commit, each in the order
 * of the manifests. If some do tie, the commit can change a row that it does not touch.
 */
public record Contest(List<BucketFile> before, List<BucketFile> after) implements Serializable {
  public Stream<BucketFile> files() {
    return Stream.concat(before.stream(), after.stream());
  }
}
