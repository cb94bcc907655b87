package dev.spillway.changelog.plan;

import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.table.source.DeletionFile;

/** The deletion vectors of one snapshot, by bucket and by the name of their data file. */
record DeletionListing(Map<BucketId, Map<String, DeletionFile>> buckets) {
  static final DeletionListing EMPTY = new DeletionListing(Map.of());

  BucketFile attach(BucketFile file) {
    return file.withDeletionVector(of(file.bucket()).get(file.name()));
  }

  List<BucketFile> attach(List<BucketFile> files) {
    return buckets.isEmpty() ? files : files.stream().map(this::attach).toList();
  }

  /** The buckets in which any vector is stored elsewhere than in the other listing. */
  Set<BucketId> differences(DeletionListing other) {
    Set<BucketId> differing = new HashSet<>();
    if (!equals(other)) {
      differing.addAll(buckets.keySet());
      differing.addAll(other.buckets.keySet());
      differing.removeIf(bucket -> of(bucket).equals(other.of(bucket)));
    }
    return differing;
  }

  /** Adds to a commit's delta the files that stay while their vector may have changed. */
  FileDelta addChanges(
      FileDelta delta, Stream<BucketFile> live, DeletionListing before, Commit commit) {
    Set<String> moved = delta.files().map(BucketFile::name).collect(Collectors.toSet());
    FileDelta all = new FileDelta(new ArrayList<>(delta.removed()), new ArrayList<>(delta.added()));
    for (BucketFile file : live.filter(file -> !moved.contains(file.name())).toList()) {
      BucketFile old = before.attach(file);
      BucketFile current = attach(file);
      // A bucket's vectors are rewritten together. Only an overwrite can take a position out of
      // one.
      boolean sameSize =
          old.isCounted() && current.isCounted() && old.visibleRows() == current.visibleRows();
      if (!Objects.equals(old.deletionVector(), current.deletionVector())
          && (!sameSize || commit.is(CommitKind.OVERWRITE))) {
        all.removed().add(old);
        all.added().add(current);
      }
    }
    return all;
  }

  private Map<String, DeletionFile> of(BucketId bucket) {
    return buckets.getOrDefault(bucket, Map.of());
  }
}
