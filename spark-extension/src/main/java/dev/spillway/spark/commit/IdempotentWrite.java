package dev.spillway.spark.commit;

import dev.spillway.SpillwayException;
import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.spark.commit.TxnLog.Attempt;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a write happen at most once for its {@link TxnId}, whichever writer does it. */
public final class IdempotentWrite {
  private static final Logger LOG = LoggerFactory.getLogger(IdempotentWrite.class);

  /** What a write does to the rows that are there. */
  public enum Mode {
    APPEND,
    /** It may remove some: an overwrite, or a row-level statement. */
    OVERWRITE,
    /** It fills a table that its {@code REPLACE TABLE} has just emptied. */
    REFILL
  }

  private final SparkSession session;
  private final FileStoreTable table;
  private final TxnId txn;
  private final LogicalPlan statement;
  private final TxnLog log;
  private final Optional<StreamBatch> batch;
  private final Optional<SessionVersions> sessionVersions;

  /** The {@code statement} is the write's own plan, or the query that it writes. */
  public IdempotentWrite(
      SparkSession session, FileStoreTable table, TxnId txn, LogicalPlan statement) {
    this.session = session;
    this.table = table;
    this.txn = txn;
    this.statement = statement;
    this.log = new TxnLog(table, txn);
    this.batch = StreamBatch.current(session);
    this.sessionVersions =
        txn.fromSettings()
            ? Optional.of(new SessionVersions(session, table, txn, statement))
            : Optional.empty();
  }

  /** Whether this is the table that {@link #run} gave to a write. */
  public static boolean isUnderWay(FileStoreTable table) {
    return GuardedTables.guardOf(table, VersionGuard.class).isPresent();
  }

  /** Whether the write would do nothing. Asking changes nothing. */
  private boolean isDone() {
    try {
      return log.hasVersion();
    } catch (IOException e) {
      throw cannotUseLog(e);
    }
  }

  /** Finishes what earlier attempts left undone, and says whether the write is in the table. */
  private boolean settle() {
    Integer deltaCommits = table.coreOptions().fullCompactionDeltaCommits();
    boolean full = deltaCommits != null && deltaCommits > 0;
    try {
      return log.settle(snapshot -> OwedWork.finish(table, snapshot, full));
    } catch (IOException e) {
      throw cannotUseLog(e);
    }
  }

  /** Unless its version is done, runs a write that must commit through the table it is given. */
  public void run(Mode mode, Consumer<FileStoreTable> write) {
    if (settle() && mode != Mode.REFILL) {
      skip();
      return;
    }
    commitOnce(mode, write);
    sessionVersions.ifPresent(SessionVersions::noteUse);
  }

  /**
   * Unless its version is done, runs a replacement that first empties the table, and then makes a
   * {@link Mode#REFILL} write. It also runs if an attempt that lost stopped between the two.
   */
  public void replace(Runnable replacement) {
    try {
      Map<Path, Long> marks = log.replacementMarks();
      if (settle() && !(hasBegunToReplace() && awaitsThisVersion())) {
        skip();
        return;
      }
      Path mark = log.newReplacementMark();
      table.fileIO().writeFile(mark, "", false);
      replacement.run();
      table.fileIO().deleteQuietly(mark);
      // Another attempt at this version may be about to empty the table.
      marks.forEach(
          (path, version) -> {
            if (version < txn.version()) {
              table.fileIO().deleteQuietly(path);
            }
          });
    } catch (IOException e) {
      throw cannotUseLog(e);
    }
  }

  /** Whether an attempt at this version is in {@link #replace}, or stopped there. */
  public boolean hasBegunToReplace() {
    try {
      return log.replacementMarks().containsValue(txn.version());
    } catch (IOException e) {
      throw cannotUseLog(e);
    }
  }

  private boolean awaitsThisVersion() throws IOException {
    return log.last().orElseThrow().version() == txn.version()
        && table
            .latestSnapshot()
            .filter(it -> it.operation() == Operation.TRUNCATE)
            .filter(ReusedFieldIds::emptiesForReplacement)
            .isPresent();
  }

  private void skip() {
    if (sessionVersions.filter(SessionVersions::wasUsedByAnotherStatement).isPresent()) {
      throw TxnErrors.versionStillSet(table, txn);
    }
    batch.ifPresent(this::checkIsTheSameQuery);
    sessionVersions.ifPresent(SessionVersions::noteUse);
    LOG.warn("{} has {} or a later one, so nothing is written", table.fullName(), txn);
    Observations.complete(session, statement);
  }

  /** Versions that count a query's batches start again with a new checkpoint. */
  private void checkIsTheSameQuery(StreamBatch now) {
    try {
      Attempt last = log.last().orElseThrow();
      long offset = txn.version() - now.id();
      boolean restarted =
          log.batchOf(last)
              .map(it -> !it.queryId().equals(now.queryId()) && last.version() - it.id() == offset)
              // Spark replays only a query's last batch.
              .orElse(offset == 0 && txn.version() < last.version());
      if (restarted) {
        throw TxnErrors.newCheckpoint(table, txn, last.version());
      }
    } catch (IOException e) {
      throw cannotUseLog(e);
    }
  }

  private void commitOnce(Mode mode, Consumer<FileStoreTable> write) {
    var guard = new VersionGuard(mode);
    var options = new Options();
    // A write of no rows uses up its version too.
    options.set(CoreOptions.SNAPSHOT_IGNORE_EMPTY_COMMIT, false);
    try {
      write.accept(GuardedTables.guard(table, options, guard));
    } catch (Exception failure) { // Scala throws checked exceptions undeclared.
      if (!guard.lostRace(failure)) {
        throw failure;
      }
      LOG.info("The write of {} to {} lost a race, but it is in", txn, table.fullName(), failure);
      settle();
      return;
    }
    // Failing here would fail a write that is in the table. The next one settles it.
    try {
      if (guard.winner != null) {
        log.confirm(guard.winner, txn.version());
      }
      settle();
    } catch (IOException | UncheckedIOException e) {
      LOG.warn("Could not mark {} as committed to {}", txn, table.fullName(), e);
    }
  }

  private UncheckedIOException cannotUseLog(IOException cause) {
    return new UncheckedIOException(
        "Cannot use the records of '" + txn.appId() + "' in " + table.fullName(), cause);
  }

  /**
   * Looks for the version just before snapshot N is offered. Only one commit gets that id, so if
   * this one does, no other attempt can have come in between.
   */
  private final class VersionGuard implements GuardedTables.Guard {
    private final Mode mode;
    private final @Nullable Long startSnapshot = table.snapshotManager().latestSnapshotId();
    private @Nullable Snapshot winner;
    private boolean overtaken;

    VersionGuard(Mode mode) {
      this.mode = mode;
    }

    @Override
    public boolean offer(Snapshot snapshot, GuardedTables.AtomicStep step) throws Exception {
      if (winner != null || !holdsTheRows(snapshot)) {
        return step.commit(snapshot);
      }
      long previous = snapshot.id() - 1;
      if (log.hasVersion(previous) && !mustRefill(previous)) {
        overtaken = true;
        throw new SpillwayException(table.fullName() + " already has " + txn);
      }
      Snapshot named = log.named(snapshot);
      log.begin(named, batch);
      if (step.commit(named)) {
        winner = named;
      }
      return winner != null;
    }

    /**
     * Whether the version is in, and the failure only the work of a racing writer. That can also be
     * a conflict with its files: of the rows before the offer, or of their compaction after it.
     */
    boolean lostRace(Exception failure) {
      if (winner != null) {
        return CommitGuard.isConflict(failure);
      }
      try {
        return overtaken || (mode != Mode.REFILL && isDone());
      } catch (RuntimeException unknown) {
        failure.addSuppressed(unknown);
        return false;
      }
    }

    /** Not the compaction after the rows, nor the overwrite that rescales buckets before them. */
    private boolean holdsTheRows(Snapshot snapshot) {
      return mode == Mode.APPEND
          ? snapshot.commitKind() == CommitKind.APPEND
          : snapshot.commitKind() != CommitKind.COMPACT;
    }

    /**
     * This replacement may have emptied the table after a racing one filled it. Whoever empties it
     * later will fill it too.
     */
    private boolean mustRefill(long previous) {
      return mode == Mode.REFILL
          && Objects.equals(startSnapshot, previous)
          && table.snapshotManager().snapshot(previous).operation() == Operation.TRUNCATE;
    }
  }
}
