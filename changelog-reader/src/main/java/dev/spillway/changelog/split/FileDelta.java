package dev.spillway.changelog.split;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files that leave and join one bucket. A level upgrade shows one name on both sides. */
public record FileDelta(List<BucketFile> removed, List<BucketFile> added) {
  public FileDelta() {
    this(new ArrayList<>(), new ArrayList<>());
  }

  /** The delta that turns one list of files into another. */
  public static FileDelta between(List<BucketFile> before, List<BucketFile> after) {
    Function<BucketFile, String> placement = file -> file.meta().level() + "/" + file.name();
    return new FileDelta(
        absentFrom(after, before, placement), absentFrom(before, after, placement));
  }

  /** The files whose content is on one side only. */
  public FileDelta withoutUpgrades() {
    if (removed.isEmpty() || added.isEmpty()) {
      return this;
    }
    return new FileDelta(
        absentFrom(added, removed, BucketFile::name), absentFrom(removed, added, BucketFile::name));
  }

  public FileDelta undone() {
    return new FileDelta(/* removed= */ added, /* added= */ removed);
  }

  public Stream<BucketFile> files() {
    return Stream.concat(removed.stream(), added.stream());
  }

  private static List<BucketFile> absentFrom(
      List<BucketFile> other, List<BucketFile> files, Function<BucketFile, String> identity) {
    Set<String> present = other.stream().map(identity).collect(Collectors.toSet());
    return files.stream().filter(file -> !present.contains(identity.apply(file))).toList();
  }
}
