package dev.spillway.spark.commit;

import dev.spillway.CommitConflictException;
import dev.spillway.spark.commit.Feeder.Since;
import dev.spillway.spark.commit.GuardedTables.AtomicStep;
import dev.spillway.spark.commit.RecordCopies.Copy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.utils.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Which version of each source a table holds, as of one of its snapshots.
 *
 * <p>The record is a property of the snapshot that has the rows, so a rollback restores both. A
 * table that someone has emptied has no record.
 */
public final class SourceRecord {
  private static final Logger LOG = LoggerFactory.getLogger(SourceRecord.class);
  private static final String PROPERTY = "spillway.sources";

  /** What a commit does to the rows, and so what it relies on. */
  public enum Mode {
    /** Adds changes. Other feeders and writers may commit meanwhile. */
    SHARED,
    /** Adds changes to exactly the rows that were there when the record was read. */
    EXCLUSIVE,
    /** Replaces all rows, and with them every other feeder. */
    OVERWRITE
  }

  /** The record is no longer the one that was read, so nothing was committed. */
  public static final class Overtaken extends CommitConflictException {
    private static final long serialVersionUID = 1L;

    public Overtaken(String table) {
      super(
          """
          Cannot commit to %s: after this write began, another run of it committed first, or the \
          table was changed or rolled back. Nothing was written. Run it again, one run at a time.\
          """
              .formatted(table));
    }
  }

  private final FileStoreTable table;
  private final RecordCopies copies;
  private final long snapshot;
  private final List<Feeder> feeders;

  private SourceRecord(FileStoreTable table, long snapshot) {
    this.table = table;
    this.copies = new RecordCopies(table);
    this.snapshot = snapshot;
    this.feeders = List.copyOf(find());
  }

  /** The record as of the table's latest snapshot. Reading changes nothing. */
  public static SourceRecord of(FileStoreTable table) {
    Long latest = table.snapshotManager().latestSnapshotId();
    return new SourceRecord(table, Objects.requireNonNullElse(latest, 0L));
  }

  /**
   * Finishes the writes that stopped after their rows were in. With deletion vectors, those rows
   * show only then.
   */
  public static void finishStoppedWrites(FileStoreTable table) {
    var copies = new RecordCopies(table);
    try {
      for (Copy copy : copies.list()) {
        Optional<Snapshot> won = copy.committed() ? Optional.empty() : copies.snapshotOf(copy);
        if (won.isPresent()) {
          OwedWork.finish(table, won.get(), false);
          copies.confirm(copy);
        }
      }
      // A rollback can undo just the compaction.
      table
          .latestSnapshot()
          .filter(last -> table.coreOptions().needLookup() && effectOf(last) == Since.CHANGED)
          .filter(last -> GuardedTables.propertiesOf(last).containsKey(PROPERTY))
          .ifPresent(last -> OwedWork.finish(table, last, false));
    } catch (IOException e) {
      throw cannotUseCopies(table, e);
    }
  }

  /** The table's snapshot that this was read at, or 0 if it had none. */
  public long snapshot() {
    return snapshot;
  }

  public List<Feeder> feeders() {
    return feeders;
  }

  public Optional<Feeder> feeder(String id) {
    return feeders.stream().filter(feeder -> feeder.id().equals(id)).findFirst();
  }

  /**
   * Runs a write, and commits {@code next} with its rows. The write must commit through the table
   * that it is given. If it commits nothing, an empty snapshot has the record.
   *
   * @throws Overtaken unless what the mode relies on still holds at the commit's atomic step
   */
  public void commit(Feeder next, Mode mode, Consumer<FileStoreTable> write) {
    commit(
        now -> {
          checkUnchanged(next.id(), now);
          return List.of(next);
        },
        mode,
        write);
  }

  /** Throws {@link Overtaken} unless a later reading has this feeder as this one does. */
  public void checkUnchanged(String id, SourceRecord now) {
    if (!same(feeder(id).stream().toList(), now.feeder(id).stream().toList())) {
      throw new Overtaken(table.fullName());
    }
  }

  /**
   * The same for feeders that are known only once the write's tasks are done.
   *
   * @param next is given the record that the commit would follow, at each try, and checks it
   */
  public void commit(
      Function<SourceRecord, List<Feeder>> next, Mode mode, Consumer<FileStoreTable> write) {
    var guard = new RecordGuard(next, mode);
    var options = new Options();
    options.set(CoreOptions.SNAPSHOT_IGNORE_EMPTY_COMMIT, false);
    FileStoreTable guarded = GuardedTables.guard(table, options, guard);
    GuardedTables.committing(() -> write.accept(guarded));
    if (!guard.hasWon()) {
      GuardedTables.committing(() -> commitNoRows(guarded, mode));
    }
    // Failing here would fail a write that is in the table. The pending copy is still safe.
    try {
      Copy won = Objects.requireNonNull(guard.offered);
      copies.confirm(won);
      copies.removeOutdatedBy(won);
    } catch (IOException | UncheckedIOException e) {
      LOG.warn("Could not mark the record of {} as committed", table.fullName(), e);
    }
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private static void commitNoRows(FileStoreTable table, Mode mode) {
    FileStoreTable whole =
        table.copy(Map.of(CoreOptions.DYNAMIC_PARTITION_OVERWRITE.key(), "false"));
    String user = CoreOptions.createCommitUser(table.coreOptions().toConfiguration());
    try (TableCommitImpl commit = whole.newCommit(user)) {
      commit.withOverwrite(mode == Mode.OVERWRITE ? Map.of() : null);
      commit.ignoreEmptyCommit(false).commit(List.of());
    } catch (Exception e) {
      ExceptionUtils.rethrow(e);
    }
  }

  /** Goes back to the last snapshot that has a record, and notes what the later ones did. */
  private List<Feeder> find() {
    Since since = Since.UNTOUCHED;
    for (long id = snapshot; id >= Snapshot.FIRST_SNAPSHOT_ID; id--) {
      Optional<Snapshot> found = Ancestry.stored(table, id);
      if (found.isEmpty()) {
        try {
          return after(since, copies.recordAsOf(id));
        } catch (IOException e) {
          throw cannotUseCopies(table, e);
        }
      }
      String record = GuardedTables.propertiesOf(found.get()).get(PROPERTY);
      if (record != null) {
        return after(since, FeederJson.read(record, "snapshot " + id + " of " + table.fullName()));
      }
      Since effect = effectOf(found.get());
      if (effect == Since.OVERWRITTEN && found.get().totalRecordCount() == 0) {
        break;
      }
      since = effect.compareTo(since) > 0 ? effect : since;
    }
    return List.of();
  }

  private static List<Feeder> after(Since event, List<Feeder> feeders) {
    return feeders.stream().map(feeder -> feeder.after(event)).toList();
  }

  private static Since effectOf(Snapshot snapshot) {
    return switch (snapshot.commitKind()) {
      case COMPACT, ANALYZE -> Since.UNTOUCHED;
      case APPEND -> snapshot.deltaRecordCount() == 0 ? Since.UNTOUCHED : Since.CHANGED;
      case OVERWRITE -> Since.OVERWRITTEN;
    };
  }

  private static UncheckedIOException cannotUseCopies(FileStoreTable table, IOException cause) {
    return new UncheckedIOException(
        "Cannot use the record of source versions of " + table.fullName(), cause);
  }

  private final class RecordGuard implements GuardedTables.Guard {
    private final Function<SourceRecord, List<Feeder>> next;
    private final Mode mode;
    private @Nullable Copy offered;
    private String record = "";
    private long lastRecorded;

    RecordGuard(Function<SourceRecord, List<Feeder>> next, Mode mode) {
      this.next = next;
      this.mode = mode;
    }

    @Override
    public boolean offer(Snapshot snapshot, AtomicStep step) throws Exception {
      if (hasWon()) {
        // The write's own compaction keeps the record, so that the latest snapshot has it.
        return snapshot.id() == lastRecorded + 1
            ? commitWithRecord(snapshot, step)
            : step.commit(snapshot);
      }
      if (!holdsTheRows(snapshot)) {
        return step.commit(snapshot);
      }
      SourceRecord now = new SourceRecord(table, snapshot.id() - 1);
      if (!stillHolds(now)) {
        throw new Overtaken(table.fullName());
      }
      List<Feeder> all = new ArrayList<>(mode == Mode.OVERWRITE ? List.of() : now.feeders);
      for (Feeder committing : next.apply(now)) {
        all.removeIf(feeder -> feeder.id().equals(committing.id()));
        all.add(committing);
      }
      record = FeederJson.write(all);
      offered = Copy.pending(snapshot);
      return commitWithRecord(copies.begin(snapshot, all), step);
    }

    /** A step can also fail after its snapshot is in. Paimon then finds that out, and goes on. */
    boolean hasWon() {
      if (lastRecorded == 0 && offered != null && copies.snapshotOf(offered).isPresent()) {
        lastRecorded = offered.snapshot();
      }
      return lastRecorded > 0;
    }

    private boolean commitWithRecord(Snapshot snapshot, AtomicStep step) throws Exception {
      boolean won = step.commit(GuardedTables.withProperties(snapshot, Map.of(PROPERTY, record)));
      lastRecorded = won ? snapshot.id() : lastRecorded;
      return won;
    }

    /** Not a compaction, nor the overwrite that rescales postpone buckets before an append. */
    private boolean holdsTheRows(Snapshot snapshot) {
      return snapshot.commitKind() == CommitKind.OVERWRITE
          ? mode == Mode.OVERWRITE || table.bucketMode() != BucketMode.POSTPONE_MODE
          : snapshot.commitKind() == CommitKind.APPEND;
    }

    private boolean stillHolds(SourceRecord now) {
      return switch (mode) {
        case SHARED -> true;
        case OVERWRITE -> same(feeders, now.feeders);
        case EXCLUSIVE -> same(feeders, now.feeders) && hasSameRowsAs(now);
      };
    }

    private boolean hasSameRowsAs(SourceRecord now) {
      for (long id = now.snapshot; id > snapshot; id--) {
        if (Ancestry.stored(table, id)
            .filter(later -> effectOf(later) == Since.UNTOUCHED)
            .isEmpty()) {
          return false;
        }
      }
      return now.snapshot >= snapshot;
    }
  }

  private static boolean same(List<Feeder> read, List<Feeder> now) {
    return read.size() == now.size()
        && read.stream().allMatch(feeder -> now.stream().anyMatch(feeder::isSameCommitAs));
  }
}
