package dev.spillway.spark.commit;

import dev.spillway.changelog.history.MetadataFiles;
import dev.spillway.spark.paimon.PaimonTables;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SnapshotManager;

/**
 * Proves that a table descends from a commit whose snapshot has expired. The id cannot, since a
 * rollback frees ids for other commits.
 *
 * <p>Every Paimon writer copies {@code nextRowId} from one snapshot to the next, and only row
 * tracking uses it. A commit that is recorded puts a <i>mark</i> there: a random <i>line</i> in the
 * high half, and a count in the low one. A rollback takes the count back. So that it never comes
 * round again, the next commit starts a new line if the count has been higher.
 */
final class Ancestry {
  /** That of a commit which cannot be traced. */
  private static final long NO_MARK = 0;

  private static final String PREFIX = "v1-";

  private final FileStoreTable table;
  private final FileIO files;
  private final Path directory;

  Ancestry(FileStoreTable table) {
    this.table = table;
    this.files = table.fileIO();
    this.directory = new Path(PaimonTables.identityOf(table) + "/spillway/marks");
  }

  /** The snapshot with its next mark. Call {@link #reached} once it is in the table. */
  Snapshot marked(Snapshot offered) throws IOException {
    if (table.coreOptions().rowTrackingEnabled()) {
      return offered;
    }
    long last = markOf(offered);
    if (reachedOnLineOf(last).max().orElse(Long.MAX_VALUE) > last) {
      last = ThreadLocalRandom.current().nextLong(1, 1 << 30) << Integer.SIZE;
      files.writeFile(pathOf(last), "", true);
    }
    return GuardedTables.withNextRowId(offered, last + 1);
  }

  long markOf(Snapshot snapshot) {
    return table.coreOptions().rowTrackingEnabled()
        ? NO_MARK
        : Objects.requireNonNullElse(snapshot.nextRowId(), NO_MARK);
  }

  void reached(long mark) throws IOException {
    if (mark == NO_MARK) {
      return;
    }
    files.writeFile(pathOf(mark), "", true);
    // A line's start stays, since a listing can miss both a new file and the one that it replaces.
    reachedOnLineOf(mark)
        .filter(other -> other < mark && (int) other != 0)
        .forEach(other -> files.deleteQuietly(pathOf(other)));
  }

  /**
   * Whether a commit's snapshot is gone, and nothing shows that it merely expired.
   *
   * @param storedMark empty in a record from before marks, which was made to count after expiry
   */
  boolean isInDoubt(long snapshotId, String storedMark) {
    SnapshotManager snapshots = table.snapshotManager();
    if (storedMark.isEmpty() || snapshots.snapshotExists(snapshotId)) {
      return false;
    }
    long mark = Long.parseLong(storedMark);
    long now =
        Optional.ofNullable(snapshots.latestSnapshotId())
            .flatMap(id -> stored(table, id))
            .map(this::markOf)
            .orElse(NO_MARK);
    return mark == NO_MARK || !shareLine(mark, now) || now < mark;
  }

  /** Read from its file: a cache could be stale, since a rollback reuses ids. */
  static Optional<Snapshot> stored(FileStoreTable table, long id) {
    Path file = table.snapshotManager().snapshotPath(id);
    return MetadataFiles.read(
        table.fileIO(), file, () -> SnapshotManager.tryFromPath(table.fileIO(), file));
  }

  private LongStream reachedOnLineOf(long mark) throws IOException {
    if (!files.exists(directory)) {
      return LongStream.empty();
    }
    return Arrays.stream(files.listStatus(directory))
        .map(file -> file.getPath().getName())
        .filter(name -> name.startsWith(PREFIX))
        .mapToLong(name -> Long.parseLong(name.substring(PREFIX.length())))
        .filter(other -> shareLine(mark, other));
  }

  private static boolean shareLine(long mark, long other) {
    return mark >>> Integer.SIZE == other >>> Integer.SIZE;
  }

  private Path pathOf(long mark) {
    return new Path(directory, PREFIX + mark);
  }
}
