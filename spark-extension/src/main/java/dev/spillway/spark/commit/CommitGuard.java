package dev.spillway.spark.commit;

import dev.spillway.CommitConflictException;
import dev.spillway.SpillwayException;
import dev.spillway.spark.paimon.PaimonCommands;
import java.io.FileNotFoundException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.utils.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Checks, at the atomic step of each of a job's commits, that what the job read still holds. Paimon
 * itself checks only that the files which a commit removes are still there.
 */
public final class CommitGuard implements GuardedTables.Guard {
  /** What a job's rows are made from. */
  public enum Reads {
    /** Its rows would be the same whatever the table held. So are those of a compaction. */
    NOTHING,
    /** It computes its rows from the table's own. */
    ROWS
  }

  private final FileStoreTable table;
  private final Reads reads;
  private final boolean renumbers;
  private final List<Snapshot> offered = new ArrayList<>();
  private @Nullable Snapshot firstAccepted;
  private @Nullable SnapshotChanges lastChanges;
  private boolean uncertain;
  private Baseline baseline;

  private CommitGuard(FileStoreTable table, Reads reads, boolean renumbers) {
    this.renumbers = renumbers;
    this.table = table;
    this.reads = reads;
    this.baseline = Baseline.of(table);
  }

  /** The table's own guard, or a new one. Call it before the job reads anything of the table. */
  public static CommitGuard of(FileStoreTable table, Reads reads) {
    return GuardedTables.guardOf(table, CommitGuard.class)
        .orElseGet(() -> new CommitGuard(table, reads, true));
  }

  /**
   * A guarded table for Paimon's own commit, which has no {@link Renumbering} to fall back on. With
   * data evolution, Paimon lets writes overlap, and checks them itself.
   */
  public static FileStoreTable forPaimonsWriter(FileStoreTable table, Reads reads) {
    return table.coreOptions().dataEvolutionEnabled()
        ? table
        : new CommitGuard(table, reads, false).on(table);
  }

  /** Whether a commit failed because of another job's. */
  public static boolean isConflict(Exception failure) {
    return ExceptionUtils.findThrowable(failure, CommitConflictException.class).isPresent()
        || PaimonCommands.isConflict(failure);
  }

  /** A copy of the table whose commits pass this guard. */
  public FileStoreTable on(FileStoreTable copy) {
    return GuardedTables.guardOf(copy, CommitGuard.class).isPresent()
        ? copy
        : GuardedTables.guard(copy, new Options(), this);
  }

  /** For a job that is about to read the table anew. */
  void restart() {
    baseline = Baseline.of(table);
  }

  @Override
  public boolean offer(Snapshot snapshot, GuardedTables.AtomicStep step) throws Exception {
    if (snapshot.id() > Snapshot.FIRST_SNAPSHOT_ID || baseline.snapshot() != null) {
      Snapshot previous = snapshotBefore(snapshot);
      var changes = new SnapshotChanges(table, previous, snapshot);
      BucketCounts.check(table, changes);
      Rivals rivals = Rivals.between(table, baseline.snapshot(), previous, this::isOurs);
      new Conflicts(table, baseline, changes, rivals, renumbers).check(reads);
      IndexGaps.check(table, changes);
      if (changes.hidesMovedFiles(isOurs(previous) ? lastChanges : null)) {
        forgetEarlierMoves();
        return false;
      }
      lastChanges = changes;
    }
    offered.add(snapshot);
    try {
      boolean accepted = step.commit(snapshot);
      firstAccepted = accepted && firstAccepted == null ? snapshot : firstAccepted;
      return accepted;
    } catch (Exception failure) {
      // The storage may yet carry out a request that it did not answer.
      uncertain |= !(failure instanceof SpillwayException);
      throw failure;
    }
  }

  /** The job's first snapshot, which holds its rows, if that is known to be in the table. */
  public Optional<Snapshot> committed() {
    return Optional.ofNullable(firstAccepted)
        .or(() -> offered.stream().filter(it -> isOurs(stored(it.id()))).findFirst());
  }

  /** If not, no snapshot lists the job's files, or ever will. */
  public boolean mayHaveCommitted() {
    Long earliest = offered.isEmpty() ? null : table.snapshotManager().earliestSnapshotId();
    return uncertain
        || committed().isPresent()
        || (earliest != null && offered.stream().anyMatch(it -> it.id() < earliest));
  }

  /** Commits manifests that list only live files. Paimon's next try builds on those. */
  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private void forgetEarlierMoves() throws Exception {
    // Sorting manifests may leave some as they are.
    FileStoreTable unsorted = table.copy(Map.of(CoreOptions.MANIFEST_SORT_ENABLED.key(), "false"));
    try (BatchTableCommit commit = unsorted.newBatchWriteBuilder().newCommit()) {
      commit.compactManifests();
    }
  }

  private @Nullable Snapshot snapshotBefore(Snapshot snapshot) throws FileNotFoundException {
    return snapshot.id() == Snapshot.FIRST_SNAPSHOT_ID
        ? null
        : table.snapshotManager().tryGetSnapshot(snapshot.id() - 1);
  }

  private @Nullable Snapshot stored(long id) {
    try {
      return table.snapshotManager().tryGetSnapshot(id);
    } catch (FileNotFoundException absent) {
      return null;
    }
  }

  private boolean isOurs(@Nullable Snapshot snapshot) {
    return snapshot != null && offered.stream().anyMatch(it -> it.uuid().equals(snapshot.uuid()));
  }
}
