package dev.spillway.spark.commit;

import java.io.FileNotFoundException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * What other jobs have committed since a job began.
 *
 * @param known false once that history has expired or was rolled back. Anything may have happened.
 */
record Rivals(boolean known, List<SnapshotChanges> commits) {
  private static final Rivals UNKNOWN = new Rivals(false, List.of());

  /** Those after {@code start}, up to {@code last}. Null is the table before any snapshot. */
  static Rivals between(
      FileStoreTable table,
      @Nullable Snapshot start,
      @Nullable Snapshot last,
      Predicate<Snapshot> isOurs) {
    List<SnapshotChanges> commits = new ArrayList<>();
    Snapshot at = last;
    try {
      while (at != null && at.id() > (start == null ? 0 : start.id())) {
        Snapshot before =
            at.id() == Snapshot.FIRST_SNAPSHOT_ID
                ? null
                : table.snapshotManager().tryGetSnapshot(at.id() - 1);
        if (!isOurs.test(at)) {
          commits.add(new SnapshotChanges(table, before, at));
        }
        at = before;
      }
    } catch (FileNotFoundException expired) {
      return UNKNOWN;
    }
    return Objects.equals(at, start) ? new Rivals(true, commits) : UNKNOWN;
  }

  boolean areNone() {
    return known && commits.isEmpty();
  }

  boolean mayHave(Predicate<SnapshotChanges> done) {
    return !known || commits.stream().anyMatch(done);
  }
}
