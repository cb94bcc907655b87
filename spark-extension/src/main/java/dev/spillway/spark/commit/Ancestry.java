package dev.spillway.spark.commit;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;

/**
 * Tells a snapshot that expired from one that a rollback or a fast-forward removed, once its id has
 * expired either way. Expiry deletes a snapshot's manifest lists first, and the other two leave
 * them.
 */
final class GoneSnapshots {
  private GoneSnapshots() {}

  /** What to store of a snapshot, for {@link #seemsRolledBack}. */
  static String traceOf(Snapshot snapshot) {
    return snapshot.baseManifestList();
  }

  /**
   * A file that expiry failed to delete gives the same answer, so this is a reason to refuse, and
   * none to write again.
   *
   * @param trace empty in the records of earlier versions
   */
  static boolean seemsRolledBack(FileStoreTable table, long id, String trace) throws IOException {
    return !trace.isEmpty()
        && !table.snapshotManager().snapshotExists(id)
        && !isKept(table, id, trace)
        && table.fileIO().exists(table.store().pathFactory().toManifestListPath(trace));
  }

  private static boolean isKept(FileStoreTable table, long id, String trace) {
    List<Snapshot> kept = new ArrayList<>(table.tagManager().taggedSnapshots());
    if (table.changelogManager().longLivedChangelogExists(id)) {
      kept.add(table.changelogManager().longLivedChangelog(id));
    }
    return kept.stream().anyMatch(snapshot -> traceOf(snapshot).equals(trace));
  }
}
