package dev.spillway.changelog.split;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A step: one commit's effect on one group of rows. Before it, the table is {@code shared} and
 * {@code removed}; after it, {@code shared} and {@code added}. A file whose deletion vector changes
 * is removed with the old vector and added with the new.
 *
 * @param shared the files that stay, as far as they may merge with the others
 * @param contest null unless concurrent writers may have left a sequence tie near the change
 */
public record Step(
    long snapshot,
    long timeMillis,
    Visibility visibility,
    List<BucketFile> removed,
    List<BucketFile> added,
    List<BucketFile> shared,
    @Nullable Contest contest)
    implements Serializable {

  /** The same commit, for other files. */
  public Step with(List<BucketFile> removed, List<BucketFile> added, List<BucketFile> shared) {
    return new Step(snapshot, timeMillis, visibility, removed, added, shared, null);
  }

  /** One step for several of the same commit. */
  public static Step joined(List<Step> parts) {
    Step first = parts.get(0);
    return new Step(
        first.snapshot,
        first.timeMillis,
        first.visibility,
        all(parts, Step::removed),
        all(parts, Step::added),
        all(parts, Step::shared),
        parts.stream().allMatch(part -> part.contest == null)
            ? null
            : new Contest(
                all(parts, part -> part.sides().before()),
                all(parts, part -> part.sides().after())));
  }

  /** Every file that may hold a row which changes. */
  public Stream<BucketFile> candidates() {
    return contest == null ? changed().stream() : contest.files();
  }

  /** The files that hold the candidate rows. */
  public List<BucketFile> changed() {
    return Stream.concat(removed.stream(), added.stream()).toList();
  }

  public boolean mayDelete() {
    return !removed.isEmpty()
        || (contest != null && !contest.before().isEmpty())
        || (visibility.keyed() && added.stream().anyMatch(BucketFile::mayHoldTombstones));
  }

  /** Sums a weight over every row that may come or go, and the old rows that they may replace. */
  long estimate(ToDoubleFunction<BucketFile> perRow) {
    if (contest != null) {
      return (long)
          Math.ceil(
              contest
                  .files()
                  .mapToDouble(file -> file.visibleRows() * perRow.applyAsDouble(file))
                  .sum());
    }
    Map<String, BucketFile> unpaired = new HashMap<>();
    removed.forEach(file -> unpaired.put(visibility.identity(file), file));
    double total = 0;
    for (BucketFile file : added) {
      BucketFile old = unpaired.remove(visibility.identity(file));
      // Only a position that is in either vector can differ.
      long rows = old == null ? file.visibleRows() : old.mostDeletedRows() + file.mostDeletedRows();
      total += rows * perRow.applyAsDouble(file);
    }
    for (BucketFile file : unpaired.values()) {
      total += file.visibleRows() * perRow.applyAsDouble(file);
    }
    boolean replaces = visibility.merges() && !(shared.isEmpty() && removed.isEmpty());
    return (long) Math.ceil(replaces ? 2 * total : total);
  }

  private Contest sides() {
    return contest != null
        ? contest
        : new Contest(
            Stream.concat(shared.stream(), removed.stream()).toList(),
            Stream.concat(shared.stream(), added.stream()).toList());
  }

  private static List<BucketFile> all(List<Step> parts, Function<Step, List<BucketFile>> files) {
    return parts.stream().flatMap(part -> files.apply(part).stream()).toList();
  }
}
