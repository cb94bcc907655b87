package dev.spillway.changelog.history;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeReadException;
import dev.spillway.changelog.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.apache.paimon.Snapshot;
import org.apache.paimon.fs.Path;
import org.apache.paimon.tag.Tag;
import org.apache.paimon.utils.SnapshotManager;
import org.apache.paimon.utils.TagManager;
import org.jspecify.annotations.Nullable;

/**
 * A table's snapshots and tags, read from its files. A cache could be stale, since a rollback
 * reuses ids. The catalog would cost requests at every trigger, and knows nothing of the option
 * 'branch'.
 */
public final class History {
  private final SourceTable table;
  private final SnapshotManager snapshots;

  public History(SourceTable table) {
    this.table = table;
    this.snapshots = table.paimon().snapshotManager();
  }

  /** Tells a commit from a later one with the same id. */
  public static String identity(Snapshot snapshot) {
    return snapshot.uuid() != null ? snapshot.uuid() : snapshot.deltaManifestList();
  }

  /** The newest snapshot's id, or 0 if there is none. */
  public long latest() {
    return search(snapshots::latestSnapshotIdFromFileSystem);
  }

  /** The oldest snapshot's id, or 0 if there is none. */
  public long earliest() {
    return search(snapshots::earliestSnapshotId);
  }

  public @Nullable Snapshot find(long id) {
    if (id < Snapshot.FIRST_SNAPSHOT_ID) {
      return null;
    }
    Path file = snapshots.snapshotPath(id);
    return MetadataFiles.read(
            snapshots.fileIO(), file, () -> SnapshotManager.tryFromPath(snapshots.fileIO(), file))
        .orElse(null);
  }

  public Optional<Snapshot> findTag(String name) {
    TagManager tags = table.paimon().tagManager();
    // The name is compared, and never made into a path before it is known to be a tag's.
    return MetadataFiles.search(
            tags.tagDirectory(), () -> tags.tagNames(name::equals).stream().findAny())
        .map(tags::tagPath)
        .flatMap(
            file ->
                MetadataFiles.read(
                    snapshots.fileIO(), file, () -> Tag.tryFromPath(snapshots.fileIO(), file)))
        .map(Tag::trimToSnapshot);
  }

  List<String> tagNames() {
    TagManager tags = table.paimon().tagManager();
    return MetadataFiles.search(
            tags.tagDirectory(),
            () -> Optional.of(tags.tagNames(name -> true)).filter(all -> !all.isEmpty()))
        .orElseGet(List::of);
  }

  public Snapshot requireTag(String name) {
    return findTag(name)
        .orElseThrow(() -> badRange("'" + name + "' is neither a version nor a tag"));
  }

  /** A snapshot that is known to have existed. */
  public Snapshot require(long id) {
    Snapshot snapshot = find(id);
    if (snapshot == null) {
      throw gone(id);
    }
    return snapshot;
  }

  /** The position of a consumer that has yet to read snapshot {@code id}, at most latest + 1. */
  public Position before(long id) {
    Snapshot previous = find(id - 1);
    if (previous != null) {
      return after(previous);
    }
    if (latest() > 0) {
      require(id);
    }
    return Position.unverified(id - 1, table.schema().id());
  }

  /** The position just before the first change of a range that starts here. */
  public Position before(Bound start) {
    if (start instanceof Bound.Tagged tag) {
      return after(requireTag(tag.name()));
    }
    if (start instanceof Bound.Time time) {
      return before(firstAtOrAfter(time.instant()));
    }
    long next = latest() + 1;
    if (start instanceof Bound.Version version) {
      // Version 0 is the empty table: users of other formats write it for "from the beginning".
      long id = version.id() == 0 ? Snapshot.FIRST_SNAPSHOT_ID : version.id();
      if (id < 0 || id > next) {
        throw badRange("the range starts at version " + id + ", which does not exist");
      }
      return before(id);
    }
    Snapshot latest = find(next - 1);
    return latest == null ? before(next) : at(latest);
  }

  /** A consumer that has read up to here holds rows that were merged by that commit's rules. */
  public Position after(Snapshot snapshot) {
    return snapshot.totalRecordCount() > 0
        ? Position.at(snapshot, snapshot.schemaId())
        : at(snapshot);
  }

  public Position at(Snapshot snapshot) {
    return Position.at(snapshot, table.schema().id());
  }

  /** Fails unless the table's history still continues from this position. */
  public void verify(Position position) {
    if (position.snapshot() == 0) {
      return;
    }
    Snapshot snapshot = find(position.snapshot());
    if (snapshot != null) {
      if (!position.identity().isEmpty() && !position.identity().equals(identity(snapshot))) {
        throw ChangeErrors.rolledBack(table.name(), position.snapshot());
      }
    } else if (position.loading() || position.snapshot() > latest()) {
      throw gone(position.snapshot());
    } else if (!follows(require(position.snapshot() + 1), position.records())) {
      // The snapshot has expired, but its successor shows that it was not the one that was read.
      throw ChangeErrors.rolledBack(table.name(), position.snapshot());
    }
  }

  /** Whether the snapshot's delta applies to a table of this many records. */
  public static boolean follows(Snapshot snapshot, long records) {
    return records < 0 || records + snapshot.deltaRecordCount() == snapshot.totalRecordCount();
  }

  /** The first snapshot committed at or after this time, or latest + 1. */
  private long firstAtOrAfter(Instant time) {
    long first = firstWhere(id -> !timeOf(id).isBefore(time));
    // Expired commits may lie between the time and the oldest snapshot, unless the two coincide.
    if (first > Snapshot.FIRST_SNAPSHOT_ID && first == earliest() && !timeOf(first).equals(time)) {
      throw badRange("commits made since " + time + " may have expired");
    }
    return first;
  }

  /** The last snapshot committed at or before this time, or 0 if the table had none yet. */
  public long lastAtOrBefore(Instant time) {
    long last = firstWhere(id -> timeOf(id).isAfter(time)) - 1;
    long earliest = earliest();
    if (last < earliest && earliest > Snapshot.FIRST_SNAPSHOT_ID) {
      throw badRange("no snapshot is as old as " + time);
    }
    return last;
  }

  /** The same among the snapshots after {@code read} and up to {@code last}, or else that one. */
  public long lastAtOrBefore(Instant time, long read, long last) {
    return firstWhere(read + 1, last + 1, id -> timeOf(id).isAfter(time)) - 1;
  }

  /** The last snapshot committed under this schema, unless there was none or it has expired. */
  public @Nullable Snapshot lastUnder(long schemaId) {
    Snapshot last = find(firstWhere(id -> isAfterSchema(find(id), schemaId)) - 1);
    return last != null && last.schemaId() == schemaId ? last : null;
  }

  public ChangeReadException badRange(String cause) {
    return ChangeErrors.badRange(table.name(), cause, available());
  }

  /** The error for a snapshot that once existed. */
  public ChangeReadException gone(long id) {
    long latest = latest();
    return id > latest
        ? ChangeErrors.rolledBack(table.name(), id)
        : ChangeErrors.expired(table.name(), id, latest, available());
  }

  private long search(Supplier<@Nullable Long> id) {
    return MetadataFiles.search(snapshots.snapshotDirectory(), () -> Optional.ofNullable(id.get()))
        .orElse(0L);
  }

  private static boolean isAfterSchema(@Nullable Snapshot snapshot, long schemaId) {
    return snapshot != null && snapshot.schemaId() > schemaId;
  }

  /** The first id that passes a test which all later ones pass too, or latest + 1. */
  private long firstWhere(LongPredicate test) {
    return firstWhere(Math.max(earliest(), Snapshot.FIRST_SNAPSHOT_ID), latest() + 1, test);
  }

  private static long firstWhere(long from, long end, LongPredicate test) {
    long low = from;
    long high = end;
    while (low < high) {
      long middle = (low + high) >>> 1;
      if (test.test(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private Instant timeOf(long id) {
    return Instant.ofEpochMilli(require(id).timeMillis());
  }

  private String available() {
    Snapshot first = find(earliest());
    Snapshot last = find(latest());
    if (first == null || last == null) {
      return "no versions";
    }
    return String.format(
        Locale.ROOT,
        "versions %d to %d, committed from %s to %s",
        first.id(),
        last.id(),
        Instant.ofEpochMilli(first.timeMillis()),
        Instant.ofEpochMilli(last.timeMillis()));
  }
}
