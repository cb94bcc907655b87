package dev.spillway.spark.commit;

import dev.spillway.spark.commit.Feeder.Since;
import dev.spillway.spark.paimon.PaimonTables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.paimon.Snapshot;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SnapshotManager;

/**
 * The copies of a table's {@link SourceRecord} that outlast its snapshots. A copy is written as
 * pending before its snapshot is offered, and renamed once the whole write is done.
 */
final class RecordCopies {
  private static final Pattern FILE_NAME =
      Pattern.compile("v1-(\\d{1,18})-([0-9a-f-]{36})\\.(pending|committed)");

  /** The copy of the record in one offered snapshot. */
  record Copy(long snapshot, String uuid, boolean committed) {
    static Copy pending(Snapshot snapshot) {
      return new Copy(snapshot.id(), snapshot.uuid(), false);
    }
  }

  private final FileStoreTable table;
  private final FileIO files;
  private final SnapshotManager snapshots;
  private final Ancestry ancestry;
  private final Path directory;

  RecordCopies(FileStoreTable table) {
    this.table = table;
    this.files = table.fileIO();
    this.snapshots = table.snapshotManager();
    this.ancestry = new Ancestry(table);
    this.directory = new Path(PaimonTables.identityOf(table) + "/spillway/sources");
  }

  /** The copy's snapshot, if that was committed and is still there. */
  Optional<Snapshot> snapshotOf(Copy copy) {
    return Ancestry.stored(table, copy.snapshot())
        .filter(found -> copy.uuid().equals(found.uuid()));
  }

  /** Returns the snapshot to offer. */
  Snapshot begin(Snapshot offered, List<Feeder> record) throws IOException {
    Copy copy = Copy.pending(offered);
    Snapshot marked = ancestry.marked(offered);
    if (!files.tryToWriteAtomic(pathOf(copy), FeederJson.write(record, ancestry.markOf(marked)))) {
      throw new IOException("Cannot create " + pathOf(copy));
    }
    return marked;
  }

  void confirm(Copy copy) throws IOException {
    Optional<Snapshot> won = snapshotOf(copy);
    if (won.isPresent()) {
      ancestry.reached(ancestry.markOf(won.get()));
    }
    files.rename(pathOf(copy), pathOf(new Copy(copy.snapshot(), copy.uuid(), true)));
  }

  /** Newest first. */
  List<Copy> list() throws IOException {
    List<Copy> copies = new ArrayList<>();
    for (FileStatus file :
        files.exists(directory) ? files.listStatus(directory) : new FileStatus[0]) {
      Matcher name = FILE_NAME.matcher(file.getPath().getName());
      if (name.matches()) {
        boolean committed = name.group(3).equals("committed");
        copies.add(new Copy(Long.parseLong(name.group(1)), name.group(2), committed));
      }
    }
    copies.sort(Comparator.comparingLong(Copy::snapshot).thenComparing(Copy::committed).reversed());
    return copies;
  }

  /** Removes what this newer copy outdates, and what a rollback has undone. */
  void removeOutdatedBy(Copy newest) throws IOException {
    for (Copy copy : list()) {
      boolean outdated =
          copy.committed()
              ? copy.snapshot() < newest.snapshot()
                  || (!copy.uuid().equals(newest.uuid()) && isUndone(copy))
              // A pending copy whose snapshot got in shows that its write still owes work.
              : copy.snapshot() <= newest.snapshot() && snapshotOf(copy).isEmpty();
      if (outdated) {
        files.delete(pathOf(copy), false);
      }
    }
  }

  /** The record as of an expired snapshot, given that no later one has a record. */
  List<Feeder> recordAsOf(long expired) throws IOException {
    List<Copy> all = list();
    Optional<Copy> certain =
        all.stream().filter(copy -> copy.committed() && copy.snapshot() <= expired).findFirst();
    List<Feeder> feeders = new ArrayList<>(certain.isEmpty() ? List.of() : read(certain.get()));
    Since since = certain.isPresent() && isInDoubt(certain.get()) ? Since.IN_DOUBT : Since.UNKNOWN;
    feeders.replaceAll(feeder -> feeder.after(since));
    for (Copy copy : all) {
      boolean undecided =
          copy.snapshot() <= expired && copy.snapshot() > certain.map(Copy::snapshot).orElse(0L);
      // After a rollback, the copy that would have told may be gone.
      boolean rolledBack = certain.isEmpty() && copy.committed();
      for (Feeder doubtful : undecided || rolledBack ? read(copy) : List.<Feeder>of()) {
        if (feeders.stream().noneMatch(doubtful::isSameCommitAs)) {
          feeders.removeIf(feeder -> feeder.id().equals(doubtful.id()));
          feeders.add(doubtful.after(Since.IN_DOUBT));
        }
      }
    }
    return feeders;
  }

  private boolean isInDoubt(Copy copy) throws IOException {
    return ancestry.isInDoubt(copy.snapshot(), FeederJson.markIn(files.readFileUtf8(pathOf(copy))));
  }

  private boolean isUndone(Copy copy) {
    Long latest = snapshots.latestSnapshotId();
    return latest == null
        || copy.snapshot() > latest
        || Ancestry.stored(table, copy.snapshot())
            .filter(other -> !copy.uuid().equals(other.uuid()))
            .isPresent();
  }

  private List<Feeder> read(Copy copy) throws IOException {
    return FeederJson.read(files.readFileUtf8(pathOf(copy)), pathOf(copy).toString());
  }

  private Path pathOf(Copy copy) {
    String state = copy.committed() ? ".committed" : ".pending";
    return new Path(directory, "v1-" + copy.snapshot() + "-" + copy.uuid() + state);
  }
}
