package dev.spillway.changelog.split;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.table.source.DeletionFile;
import org.jspecify.annotations.Nullable;

/**
 * The files that leave and join one bucket. A level upgrade, or a new deletion vector, shows one
 * name on both sides.
 */
public record FileDelta(List<BucketFile> removed, List<BucketFile> added) {
  private record Content(String file, @Nullable DeletionFile vector) {}

  public FileDelta() {
    this(new ArrayList<>(), new ArrayList<>());
  }

  /** The delta that turns one list of files into another. */
  public static FileDelta between(List<BucketFile> before, List<BucketFile> after) {
    return new FileDelta(before, after).oneSided(BucketFile::placement);
  }

  /** The part of the delta that a reader can notice. */
  public FileDelta visible(Visibility visibility) {
    return new FileDelta(
            removed.stream().filter(visibility::shows).toList(),
            added.stream().filter(visibility::shows).toList())
        .oneSided(visibility::identity);
  }

  public FileDelta undone() {
    return new FileDelta(/* removed= */ added, /* added= */ removed);
  }

  public Stream<BucketFile> files() {
    return Stream.concat(removed.stream(), added.stream());
  }

  private FileDelta oneSided(Function<BucketFile, String> identity) {
    if (removed.isEmpty() || added.isEmpty()) {
      return this;
    }
    Function<BucketFile, Content> content =
        file -> new Content(identity.apply(file), file.deletionVector());
    return new FileDelta(absentFrom(added, removed, content), absentFrom(removed, added, content));
  }

  private static List<BucketFile> absentFrom(
      List<BucketFile> other, List<BucketFile> files, Function<BucketFile, Content> content) {
    Set<Content> present = other.stream().map(content).collect(Collectors.toSet());
    return files.stream().filter(file -> !present.contains(content.apply(file))).toList();
  }
}
