package dev.spillway.spark.commit;

import org.apache.paimon.table.FileStoreTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a statement again when its commit loses to another job's. */
public final class Reruns {
  private static final Logger LOG = LoggerFactory.getLogger(Reruns.class);

  /** Each can take as long as the whole statement, so a steady rival must soon be reported. */
  private static final int RUNS = 4;

  private Reruns() {}

  /**
   * Takes a statement that reads the table afresh on each run.
   *
   * @param guarded the table, with the {@link CommitGuard} that the statement's commits pass
   */
  public static void untilCommitted(FileStoreTable guarded, Runnable statement) {
    CommitGuard guard = GuardedTables.guardOf(guarded, CommitGuard.class).orElseThrow();
    for (int run = 1; ; run++) {
      try {
        GuardedTables.committing(statement);
        return;
      } catch (RuntimeException failure) {
        if (run == RUNS || !CommitGuard.isConflict(failure) || guard.mayHaveCommitted()) {
          throw failure;
        }
        LOG.warn("Another job changed {} first, so the statement runs again", guarded.fullName());
        guard.restart();
      }
    }
  }
}
