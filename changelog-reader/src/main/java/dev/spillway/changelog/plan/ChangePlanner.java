package dev.spillway.changelog.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.MetadataFiles;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.FileDelta;
import dev.spillway.changelog.split.Step;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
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
  private final DeletionVectors vectors;
  private final LiveFiles live;
  private final Compactions compactions;
  private final ReusedFieldIds fieldIds;
  private final Overflows overflows;
  private final Steps steps;

  /** The position that {@link #live} describes. */
  private @Nullable Position listedAt;

  /** The listing for an initial read, kept while limits cut that read into pieces. */
  private Map<String, Map<BucketId, List<BucketFile>>> initialListing = Map.of();

  public ChangePlanner(SourceTable table, SchemaGuard schemas, SplitFilter filter) {
    this.table = table;
    this.filter = filter;
    this.schemas = schemas;
    this.history = new History(table);
    this.manifests = new Manifests(table, schemas, filter);
    this.vectors = new DeletionVectors(table, schemas, filter);
    this.live = new LiveFiles(manifests);
    this.compactions = new Compactions(table, schemas);
    this.overflows = new Overflows(table, schemas, manifests);
    this.fieldIds = new ReusedFieldIds(table, schemas, history);
    this.steps = new Steps(table, schemas, fieldIds);
  }

  /** Fails if the rows that a consumer holds at this position would merge otherwise now. */
  public void checkRowsStillHold(Position position, @Nullable Snapshot tag) {
    schemas.checkMergeRules(position.schema());
    overflows.check(position, tag);
  }

  public Commit commit(Snapshot snapshot) {
    return manifests.commit(snapshot);
  }

  /** The buckets of the initial read at this position, in the order that offsets count them. */
  public Map<BucketId, List<BucketFile>> initialBuckets(Position position) {
    Map<BucketId, List<BucketFile>> listing = initialListing.get(position.identity());
    if (listing == null) {
      listing = list(history.require(position.snapshot()));
      initialListing = Map.of(position.identity(), listing);
    }
    return listing;
  }

  /** Every change after {@code from}, up to and including {@code to}. */
  public List<ChangeSplit> plan(Position from, Position to) {
    return plan(from, null, to);
  }

  /** The same, where a tag may hold the state at {@code from}. */
  List<ChangeSplit> plan(Position from, @Nullable Snapshot startTag, Position to) {
    history.verify(from);
    checkRowsStillHold(from, startTag);
    Snapshot base = startTag != null ? startTag : history.find(from.snapshot());
    List<Commit> commits = commitsBetween(from, base, to);
    SplitBuilder splits = new SplitBuilder(table, schemas, filter);
    Map<BucketId, FileDelta> initial = from.loading() ? initialPart(from, to) : Map.of();
    Function<BucketId, List<BucketFile>> initialFiles =
        bucket -> initial.getOrDefault(bucket, new FileDelta()).added();
    if (from.loading()) {
      Snapshot snapshot = history.require(from.snapshot());
      SupportedTables.checkFiles(table.name(), schemas.schema(snapshot.schemaId()));
      splits.add(steps.of(snapshot, initial, bucket -> List.of(), initialFiles), false);
    }

    if (!from.equals(listedAt)) {
      live.clear();
    }
    listedAt = null;
    if (!commits.isEmpty()) {
      addCommits(from, base, commits, splits);
    }
    List<ChangeSplit> planned =
        splits.build(
            bucket ->
                live.knows(bucket) ? live.files(bucket) : initialFiles.apply(bucket).stream());
    live.trim();
    // A rollback may have replaced snapshots while they were being read.
    history.verify(to);
    listedAt = to;
    return planned;
  }

  /**
   * At most one change per row, which leads from one state to the other.
   *
   * @param startTag the state at {@code from}, if a tag holds it
   */
  List<ChangeSplit> planNet(Position from, @Nullable Snapshot startTag, Snapshot end) {
    checkRowsStillHold(from, startTag);
    if (startTag != null) {
      return planNet(filesAt(startTag, end), end);
    }
    if (from.snapshot() == 0) {
      return planNet(Map.of(), end);
    }
    history.verify(from);
    Snapshot base = history.find(from.snapshot());
    List<ChangeSplit> splits =
        planNet(
            base != null
                ? filesAt(base, end)
                : filesBefore(history.require(from.snapshot() + 1), end),
            end);
    checkRemovedFilesRemain(
        from, splits.stream().flatMap(split -> split.steps().stream()).toList());
    return splits;
  }

  private List<ChangeSplit> planNet(Map<BucketId, List<BucketFile>> before, Snapshot end) {
    schemas.accept(end.schemaId());
    fieldIds.checkTagged(end);
    Map<BucketId, List<BucketFile>> after = list(end);
    Map<BucketId, FileDelta> deltas = new LinkedHashMap<>();
    for (BucketId bucket :
        Stream.concat(before.keySet().stream(), after.keySet().stream()).toList()) {
      deltas.computeIfAbsent(
          bucket,
          id ->
              FileDelta.between(
                  before.getOrDefault(id, List.of()), after.getOrDefault(id, List.of())));
    }
    SplitBuilder splits = new SplitBuilder(table, schemas, filter);
    splits.add(
        steps.of(
            end,
            deltas,
            bucket -> before.getOrDefault(bucket, List.of()),
            bucket -> after.getOrDefault(bucket, List.of())),
        deltas.values().stream().anyMatch(delta -> !delta.removed().isEmpty()));
    return splits.build(bucket -> Stream.empty());
  }

  /** The files of a snapshot that a net read to {@code end} starts from. */
  private Map<BucketId, List<BucketFile>> filesAt(Snapshot base, Snapshot end) {
    SupportedTables.checkFiles(table.name(), schemas.schema(base.schemaId()));
    Map<BucketId, List<BucketFile>> files = list(base);
    steps.checkFilesKeepTheirMeaning(base, end, files::values);
    fieldIds.checkTagged(base);
    return files;
  }

  /** The same, where only the snapshot after that one is left. */
  private Map<BucketId, List<BucketFile>> filesBefore(Snapshot first, Snapshot end) {
    Map<BucketId, List<BucketFile>> files = filesAt(first, end);
    DeletionListing before = vectorsBefore(first, null);
    commit(first)
        .deltas()
        .forEach(
            (bucket, delta) -> {
              List<BucketFile> kept =
                  FileDelta.between(
                          files.getOrDefault(bucket, List.of()), before.attach(delta.added()))
                      .removed();
              files.put(bucket, Stream.concat(kept.stream(), delta.removed().stream()).toList());
            });
    return files;
  }

  /** Expiring a snapshot deletes the files that its successor removed, unless a tag holds them. */
  private void checkRemovedFilesRemain(Position from, Collection<Step> first) {
    List<BucketFile> removed = first.stream().flatMap(step -> step.removed().stream()).toList();
    if (removed.isEmpty() || history.find(from.snapshot()) != null) {
      return;
    }
    FileStorePathFactory paths = table.store().pathFactory();
    for (BucketFile file : removed) {
      if (MetadataFiles.isAbsent(table.paimon().fileIO(), file.path(paths))) {
        throw history.gone(from.snapshot());
      }
    }
  }

  /** Every live file with its deletion vector, by bucket in {@link BucketId#ORDER}. */
  Map<BucketId, List<BucketFile>> list(Snapshot snapshot) {
    DeletionListing listing = vectors.at(snapshot);
    Map<BucketId, List<BucketFile>> buckets = manifests.list(snapshot);
    buckets.replaceAll((bucket, files) -> listing.attach(files));
    return buckets;
  }

  private DeletionListing vectorsBefore(Snapshot snapshot, @Nullable Snapshot previous) {
    if (previous != null) {
      return vectors.at(previous);
    }
    if (snapshot.id() == Snapshot.FIRST_SNAPSHOT_ID) {
      return DeletionListing.EMPTY;
    }
    if (!vectors.unchangedBy(snapshot)) {
      throw history.gone(snapshot.id() - 1);
    }
    return vectors.at(snapshot);
  }

  private List<Commit> commitsBetween(Position from, @Nullable Snapshot base, Position to) {
    List<Commit> commits = new ArrayList<>();
    Snapshot previous = base;
    long records = from.records();
    for (long id = from.snapshot() + 1; id <= to.snapshot(); id++) {
      Snapshot snapshot = history.require(id);
      if (!History.follows(snapshot, records)) {
        throw ChangeErrors.inconsistentHistory(table.name(), id);
      }
      schemas.accept(snapshot.schemaId());
      if (previous != null) {
        Snapshot earlier = previous;
        steps.checkFilesKeepTheirMeaning(earlier, snapshot, () -> list(earlier).values());
      }
      Commit commit = commit(snapshot);
      manifests.checkMoves(commit, commits.isEmpty() ? null : commits.get(commits.size() - 1));
      commits.add(commit);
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

  private void addCommits(
      Position from, @Nullable Snapshot base, List<Commit> commits, SplitBuilder splits) {
    Commit first = commits.get(0);
    if (table.keyed()) {
      live.load(commits.stream().flatMap(commit -> commit.deltas().keySet().stream()), first, base);
    }
    DeletionListing before = vectorsBefore(first.snapshot(), base);
    for (Commit commit : commits) {
      DeletionListing after = vectors.at(commit.snapshot());
      Map<BucketId, Step> changed = apply(commit, before, after);
      if (commit.snapshot().id() == first.snapshot().id()) {
        checkRemovedFilesRemain(from, changed.values());
      }
      splits.add(changed, commit.is(CommitKind.OVERWRITE));
      before = after;
    }
  }

  /** Brings the listing past the commit, and returns the steps that may have changed a row. */
  private Map<BucketId, Step> apply(Commit commit, DeletionListing before, DeletionListing after) {
    Set<BucketId> revectored = after.differences(before);
    live.load(revectored.stream(), commit, null);
    Map<BucketId, List<BucketFile>> liveBefore = new HashMap<>();
    if (table.keyed()) {
      Stream.concat(commit.deltas().keySet().stream(), revectored.stream())
          .forEach(
              bucket -> liveBefore.put(bucket, live.files(bucket).map(before::attach).toList()));
    }
    Map<BucketId, FileDelta> deltas = new LinkedHashMap<>();
    commit
        .deltas()
        .forEach(
            (bucket, delta) -> {
              if (live.knows(bucket) && !live.apply(bucket, delta)) {
                throw ChangeErrors.inconsistentHistory(table.name(), commit.snapshot().id());
              }
              deltas.put(
                  bucket,
                  new FileDelta(before.attach(delta.removed()), after.attach(delta.added())));
            });
    for (BucketId bucket : revectored) {
      FileDelta files = deltas.getOrDefault(bucket, new FileDelta());
      deltas.put(bucket, after.addChanges(files, live.files(bucket), before, commit));
    }
    Map<BucketId, Step> changed =
        steps.of(
            commit.snapshot(),
            deltas,
            bucket -> liveBefore.getOrDefault(bucket, List.of()),
            bucket -> live.files(bucket).map(after::attach).toList());
    changed
        .entrySet()
        .removeIf(step -> compactions.neutral(commit, step.getKey(), step.getValue()));
    return changed;
  }
}
