package dev.spillway.changelog.split;

import dev.spillway.changelog.SourceTable;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.InternalRow;

/** Questions about data files that their key ranges alone can answer. */
public final class KeyRanges {
  private final Comparator<InternalRow> keyOrder;

  public KeyRanges(SourceTable table) {
    // The files of an append table all have the same empty key.
    this.keyOrder =
        table.keyed() ? table.keyOrder() : Comparator.comparingInt(InternalRow::getFieldCount);
  }

  public boolean overlap(BucketFile first, BucketFile second) {
    return keyOrder.compare(first.meta().minKey(), second.meta().maxKey()) <= 0
        && keyOrder.compare(second.meta().minKey(), first.meta().maxKey()) <= 0;
  }

  /** The live files that the delta leaves alone, and that may share a key with it. */
  public List<BucketFile> sharedWith(FileDelta delta, Stream<BucketFile> live) {
    List<BucketFile> changed = delta.files().toList();
    Set<String> names = changed.stream().map(BucketFile::name).collect(Collectors.toSet());
    return live.filter(file -> !names.contains(file.name()))
        .filter(file -> changed.stream().anyMatch(other -> overlap(file, other)))
        .toList();
  }

  /** Whether one key may be in two of a bucket's levels above 0. */
  public boolean compactedLevelsOverlap(List<BucketFile> bucket) {
    return anyOverlap(bucket.stream().filter(file -> file.meta().level() > 0).toList());
  }

  public boolean anyOverlap(List<BucketFile> files) {
    List<BucketFile> sorted =
        files.stream()
            .sorted(Comparator.comparing(file -> file.meta().minKey(), keyOrder))
            .toList();
    return IntStream.range(1, sorted.size())
        .anyMatch(i -> overlap(sorted.get(i - 1), sorted.get(i)));
  }
}
