package dev.spillway.changelog.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.schema.MergeRules;
import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.CommitFiles;
import dev.spillway.changelog.split.FileDelta;
import dev.spillway.changelog.split.KeyRanges;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.utils.FileStorePathFactory;
import org.jspecify.annotations.Nullable;

/** Plans the splits between two positions. Consecutive ranges reuse the listing of live files. */
public final class ChangePlanner {
  private final SourceTable table;
  private final SplitFilter filter;
  private final History history;
  private final SchemaGuard schemas;
  private final Manifests manifests;
  private final LiveFiles live;
  private final KeyRanges ranges;
  private final Compactions compactions;
  private final ReusedFieldIds fieldIds;

  /** The position that {@link #live} describes. */
  private @Nullable Position listedAt;

  /** The listing for an initial read, kept while limits cut that read into pieces. */
  private Map<String, Map<BucketId, List<BucketFile>>> initialListing = Map.of();

  public ChangePlanner(SourceTable table, SchemaGuard schemas, SplitFilter filter) {
    this.table = table;
    this.filter = filter;
    this.schemas = schemas;
    this.history = new History(table);
    this.manifests = new Manifests(table, filter);
    this.live = new LiveFiles(manifests);
    this.ranges = new KeyRanges(table.store().newKeyComparator());
    this.compactions = new Compactions(table, schemas, ranges);
    this.fieldIds = new ReusedFieldIds(table, schemas, history);
  }

  public Commit commit(Snapshot snapshot) {
    return manifests.commit(snapshot);
  }

  /** The buckets of the initial read at this position, in the order that offsets count them. */
  public Map<BucketId, List<BucketFile>> initialBuckets(Position position) {
    Map<BucketId, List<BucketFile>> listing = initialListing.get(position.identity());
    if (listing == null) {
      listing = manifests.list(history.require(position.snapshot()));
      initialListing = Map.of(position.identity(), listing);
    }
    return listing;
  }

  /** Every change after {@code from}, up to and including {@code to}. */
  public List<ChangeSplit> plan(Position from, Position to) {
    history.verify(from);
    schemas.checkMergeRules(from.schema());
    List<Commit> commits = commitsBetween(from, to);
    Map<BucketId, FileDelta> initial = from.loading() ? initialPart(from, to) : Map.of();
    SplitBuilder splits = new SplitBuilder(filter);
    splits.observe(initial, false);
    commits.forEach(commit -> splits.observe(commit.deltas(), commit.is(CommitKind.OVERWRITE)));
    if (from.loading()) {
      Snapshot snapshot = history.require(from.snapshot());
      SupportedTables.check(table.name(), schemas.schema(snapshot.schemaId()));
      splits.add(steps(snapshot, initial, bucket -> Stream.empty()), false);
    }

    if (!from.equals(listedAt)) {
      live.clear();
    }
    listedAt = null;
    live.load(commits);
    for (Commit commit : commits) {
      Map<BucketId, CommitFiles> steps = apply(commit);
      if (commit.snapshot().id() == from.snapshot() + 1) {
        checkRemovedFilesRemain(from, steps.values());
      }
      splits.add(steps, commit.is(CommitKind.OVERWRITE));
    }
    List<ChangeSplit> planned =
        splits.build(
            bucket ->
                live.knows(bucket.partition())
                    ? live.files(bucket)
                    : initial.getOrDefault(bucket, new FileDelta()).files());
    live.trim();
    // A rollback may have replaced snapshots while they were being read.
    history.verify(to);
    listedAt = to;
    return planned;
  }

  /** At most one change per key, which leads from one state to the other. */
  List<ChangeSplit> planNet(Map<BucketId, List<BucketFile>> before, Snapshot end) {
    schemas.accept(end.schemaId());
    Map<BucketId, List<BucketFile>> after = manifests.list(end);
    Map<BucketId, FileDelta> deltas = new LinkedHashMap<>();
    for (BucketId bucket :
        Stream.concat(before.keySet().stream(), after.keySet().stream()).toList()) {
      deltas.computeIfAbsent(
          bucket,
          id ->
              FileDelta.between(
                  before.getOrDefault(id, List.of()), after.getOrDefault(id, List.of())));
    }
    SplitBuilder splits = new SplitBuilder(filter);
    splits.observe(deltas, deltas.values().stream().anyMatch(delta -> !delta.removed().isEmpty()));
    splits.add(steps(end, deltas, bucket -> after.getOrDefault(bucket, List.of()).stream()), true);
    return splits.build(bucket -> Stream.empty());
  }

  /** The files of a snapshot that a net read to {@code end} starts from. */
  Map<BucketId, List<BucketFile>> filesAt(Snapshot base, Snapshot end) {
    SupportedTables.check(table.name(), schemas.schema(base.schemaId()));
    checkLevelsKeepTheirMeaning(base, end);
    if (base.totalRecordCount() > 0 && base.id() < history.earliest()) {
      fieldIds.checkExpired(base);
    }
    return manifests.list(base);
  }

  /** The same, where only the snapshot after that one is left. */
  Map<BucketId, List<BucketFile>> filesBefore(Snapshot first, Snapshot end) {
    Map<BucketId, List<BucketFile>> files = new LinkedHashMap<>(filesAt(first, end));
    commit(first)
        .deltas()
        .forEach(
            (bucket, delta) -> {
              List<BucketFile> kept =
                  FileDelta.between(files.getOrDefault(bucket, List.of()), delta.added()).removed();
              files.put(bucket, Stream.concat(kept.stream(), delta.removed().stream()).toList());
            });
    return files;
  }

  /** Expiring a snapshot deletes the files that its successor removed, unless a tag holds them. */
  void checkRemovedFilesRemain(Position from, Collection<CommitFiles> steps) {
    List<BucketFile> removed = steps.stream().flatMap(step -> step.removed().stream()).toList();
    if (removed.isEmpty() || history.find(from.snapshot()) != null) {
      return;
    }
    FileStorePathFactory paths = table.store().pathFactory();
    try {
      for (BucketFile file : removed) {
        var directory =
            paths.createDataFilePathFactory(file.bucket().partition(), file.bucket().bucket());
        if (!table.paimon().fileIO().exists(directory.toPath(file.meta()))) {
          throw history.gone(from.snapshot());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<Commit> commitsBetween(Position from, Position to) {
    List<Commit> commits = new ArrayList<>();
    Snapshot previous = history.find(from.snapshot());
    long records = from.records();
    for (long id = from.snapshot() + 1; id <= to.snapshot(); id++) {
      Snapshot snapshot = history.require(id);
      if (!History.follows(snapshot, records)) {
        throw ChangeErrors.inconsistentHistory(table.name(), id);
      }
      schemas.accept(snapshot.schemaId());
      if (previous != null) {
        checkLevelsKeepTheirMeaning(previous, snapshot);
      }
      commits.add(commit(snapshot));
      records = snapshot.totalRecordCount();
      previous = snapshot;
    }
    return commits;
  }

  private Map<BucketId, FileDelta> initialPart(Position from, Position to) {
    Map<BucketId, FileDelta> part = new LinkedHashMap<>();
    initialBuckets(from).entrySet().stream()
        .limit(to.loading() ? to.bucketsRead() : Long.MAX_VALUE)
        .skip(from.bucketsRead())
        .forEach(bucket -> part.put(bucket.getKey(), new FileDelta(List.of(), bucket.getValue())));
    if (!to.loading()) {
      initialListing = Map.of();
    }
    return part;
  }

  /** Brings the listing past the commit, and returns the steps that may have changed a row. */
  private Map<BucketId, CommitFiles> apply(Commit commit) {
    Snapshot snapshot = commit.snapshot();
    for (var delta : commit.deltas().entrySet()) {
      if (!live.apply(delta.getKey(), delta.getValue())) {
        throw ChangeErrors.inconsistentHistory(table.name(), snapshot.id());
      }
    }
    Map<BucketId, CommitFiles> steps = steps(snapshot, commit.deltas(), live::files);
    if (commit.is(CommitKind.COMPACT)) {
      CoreOptions options = schemas.optionsOf(snapshot);
      steps.values().removeIf(step -> compactions.neutral(step, options));
    }
    return steps;
  }

  private Map<BucketId, CommitFiles> steps(
      Snapshot snapshot,
      Map<BucketId, FileDelta> deltas,
      Function<BucketId, Stream<BucketFile>> liveAfter) {
    boolean totals = levelsHoldTotals(snapshot);
    Map<BucketId, CommitFiles> steps = new LinkedHashMap<>();
    deltas.forEach(
        (bucket, stored) -> {
          FileDelta delta = totals ? stored : stored.withoutUpgrades();
          delta.files().forEach(fieldIds::check);
          List<BucketFile> shared = ranges.sharedWith(delta, liveAfter.apply(bucket));
          steps.put(
              bucket,
              new CommitFiles(
                  snapshot.id(),
                  snapshot.timeMillis(),
                  totals,
                  delta.removed(),
                  delta.added(),
                  shared));
        });
    return steps;
  }

  /** Turning look-ups on or off changes the merge of every key that is in two compacted levels. */
  private void checkLevelsKeepTheirMeaning(Snapshot earlier, Snapshot later) {
    if (earlier.schemaId() != later.schemaId()
        && levelsHoldTotals(earlier) != levelsHoldTotals(later)
        && manifests.list(earlier).values().stream().anyMatch(ranges::compactedLevelsOverlap)) {
      throw ChangeErrors.lookupSwitched(table.name(), earlier.id(), later.id());
    }
  }

  private boolean levelsHoldTotals(Snapshot snapshot) {
    return MergeRules.levelsHoldTotals(schemas.optionsOf(snapshot));
  }
}
