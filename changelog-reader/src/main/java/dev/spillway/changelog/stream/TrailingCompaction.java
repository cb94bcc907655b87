package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.plan.ChangePlanner;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.schema.SchemaGuard;
import java.time.Duration;
import org.apache.paimon.Snapshot;

/**
 * A REST catalog undoes the latest snapshot if that is a compaction which a commit conflicts with.
 * An offset that names it would then stop the stream, so one that changes no row is left unread.
 */
final class TrailingCompaction {
  /** A consumer keeps the compaction's inputs from expiry, and so has to move on at some time. */
  private static final Duration CONSUMER_WAIT = Duration.ofMinutes(1);

  private final SourceTable table;
  private final History history;
  private final SchemaGuard schemas;
  private String judged = "";
  private boolean changesNothing;

  TrailingCompaction(SourceTable table, SchemaGuard schemas) {
    this.table = table;
    this.history = new History(table);
    this.schemas = schemas;
  }

  /** Whether to leave the table's latest snapshot, which the stream has not read, for later. */
  boolean isLeftUnread(long latest) {
    if (!table.paimon().catalogEnvironment().supportsVersionManagement()) {
      return false;
    }
    Snapshot snapshot = history.find(latest);
    if (snapshot == null) {
      return true;
    }
    long age = System.currentTimeMillis() - snapshot.timeMillis();
    if (snapshot.commitKind() != Snapshot.CommitKind.COMPACT
        || (table.options().has(ChangeOptions.CONSUMER_ID) && age > CONSUMER_WAIT.toMillis())) {
      return false;
    }
    if (!judged.equals(History.identity(snapshot))) {
      // A planner of its own, since the stream's keeps its listing only from batch to batch.
      changesNothing =
          new ChangePlanner(table, schemas, SplitFilter.ALL)
              .plan(history.before(latest), history.at(snapshot))
              .isEmpty();
      judged = History.identity(snapshot);
    }
    return changesNothing;
  }
}
