package dev.spillway.changelog.split;

import dev.spillway.arrow.merge.SequenceTies;
import dev.spillway.changelog.SourceTable;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.compact.IntervalPartition;
import org.jspecify.annotations.Nullable;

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

  /** Whether a level above 0 may have an older record of a key than a deeper level has. */
  public boolean levelsOutOfOrder(List<BucketFile> bucket) {
    List<BucketFile> compacted = bucket.stream().filter(file -> file.meta().level() > 0).toList();
    for (BucketFile upper : compacted) {
      for (BucketFile deeper : compacted) {
        if (upper.meta().level() < deeper.meta().level()
            && upper.meta().minSequenceNumber() <= deeper.meta().maxSequenceNumber()
            && overlap(upper, deeper)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Both states of the chains of overlapping files that the delta touches, if any may tie. */
  public @Nullable Contest contest(
      FileDelta delta, List<BucketFile> before, List<BucketFile> after, CoreOptions options) {
    Set<String> suspected = new HashSet<>();
    for (List<BucketFile> state : List.of(before, after)) {
      SequenceTies.suspects(BucketFile.metas(state), keyOrder, options)
          .forEach(pair -> suspected.add(pair.first().fileName()));
    }
    if (suspected.isEmpty()) {
      return null;
    }
    Set<String> changed = delta.files().map(BucketFile::name).collect(Collectors.toSet());
    List<BucketFile> all = Stream.concat(before.stream(), delta.added().stream()).toList();
    Set<String> contested = new HashSet<>();
    for (var section : new IntervalPartition(BucketFile.metas(all), keyOrder).partition()) {
      List<String> names =
          section.stream()
              .flatMap(run -> run.files().stream())
              .map(DataFileMeta::fileName)
              .toList();
      if (names.stream().anyMatch(changed::contains)) {
        contested.addAll(names);
      }
    }
    return Collections.disjoint(contested, suspected)
        ? null
        : new Contest(
            before.stream().filter(file -> contested.contains(file.name())).toList(),
            after.stream().filter(file -> contested.contains(file.name())).toList());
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
