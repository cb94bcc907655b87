package dev.spillway.spark.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spillway.SpillwayException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.BranchManager;

/**
 * What one application has committed to a table, in the table's directory. {@code
 * docs/streaming.md} has the format.
 *
 * <p>A file says all that it has to say in its name, and is never renamed. Before an attempt offers
 * Paimon a snapshot, it records that snapshot's id and UUID, so Paimon's own atomic commit decides
 * the outcome. A consumer keeps the snapshot from expiring until that outcome is written down.
 *
 * <p>A listing may miss a file that is deleted meanwhile. So a winner's record goes only once a
 * later version has a snapshot, which makes the commit of whoever missed it fail and look again.
 */
final class TxnLog {
  private static final String PENDING = ".pending";
  private static final String COMMITTED = ".committed";
  private static final Pattern FILE_NAME =
      Pattern.compile("v1-(\\d{1,19})-(\\d{1,18})-([0-9a-f-]{36})\\.(?:pending|committed)");

  /** One offer of a snapshot for a version. */
  record Attempt(long version, long snapshotId, String snapshotUuid) {
    String name() {
      return "v1-" + version + "-" + snapshotId + "-" + snapshotUuid;
    }
  }

  private record Listing(Set<Attempt> pending, Set<Attempt> committed) {
    long lastVersion() {
      return committed.stream().mapToLong(Attempt::version).max().orElse(-1);
    }

    /** Those whose snapshot id has been taken, by them or by another commit. */
    List<Attempt> decidedButUnmarked(long latestSnapshot) {
      return pending.stream()
          .filter(attempt -> attempt.snapshotId() <= latestSnapshot && !committed.contains(attempt))
          .toList();
    }
  }

  private final FileStoreTable table;
  private final FileIO files;
  private final TxnId txn;
  private final String root;
  private final Path directory;
  private final String pinPrefix;

  TxnLog(FileStoreTable table, TxnId txn) {
    this.table = table;
    this.files = table.fileIO();
    this.txn = txn;
    // A hash is a safe name of a fixed length, whatever the id holds.
    String app = DigestUtils.sha256Hex(txn.appId().getBytes(UTF_8));
    this.root = BranchManager.branchPath(table.location(), table.snapshotManager().branch());
    this.directory = new Path(root + "/spillway/txn/" + app);
    this.pinPrefix = "spillway-txn-" + app + "-";
  }

  /** Whether this version or a later one is in the table. Asking changes nothing. */
  boolean hasVersion() throws IOException {
    return hasVersion(latestSnapshot());
  }

  /** The same, given a snapshot id that existed before this call. */
  boolean hasVersion(long latestSnapshot) throws IOException {
    Listing listing = list();
    return listing.lastVersion() >= txn.version()
        || listing.decidedButUnmarked(latestSnapshot).stream()
            .anyMatch(it -> it.version() >= txn.version() && snapshotOf(it, listing).isPresent());
  }

  /** Durably records a snapshot that is about to be offered. */
  Attempt begin(Snapshot snapshot) throws IOException {
    var attempt = new Attempt(txn.version(), snapshot.id(), snapshot.uuid());
    // Paimon's own way to write a consumer can leave it empty, which stops all expiry.
    Path pin =
        new Path(root + "/consumer/consumer-" + pinPrefix + snapshot.id() + "-" + snapshot.uuid());
    if (!files.tryToWriteAtomic(
        pin, new org.apache.paimon.consumer.Consumer(snapshot.id()).toJson())) {
      throw new IOException("Cannot create " + pin);
    }
    files.writeFile(pathOf(attempt, PENDING), txn.appId(), false);
    return attempt;
  }

  /** Notes that the attempt is in the table, and owes nothing more. */
  void confirm(Attempt attempt) throws IOException {
    files.writeFile(pathOf(attempt, COMMITTED), "", true);
  }

  /**
   * Writes down the outcome of every attempt that has one, and removes what is no longer needed.
   *
   * @param finish is given the snapshot of each winner that stopped before it was marked
   * @return whether this version or a later one is in the table
   */
  boolean settle(Consumer<Snapshot> finish) throws IOException {
    long latest = latestSnapshot();
    Listing listing = list();
    for (Attempt attempt : listing.decidedButUnmarked(latest)) {
      Optional<Snapshot> won = snapshotOf(attempt, listing);
      if (won.isPresent()) {
        finish.accept(won.get());
        confirm(attempt);
        listing.committed().add(attempt);
      } else {
        files.delete(pathOf(attempt, PENDING), false);
      }
    }
    for (Attempt attempt : listing.committed()) {
      if (attempt.version() < listing.lastVersion()) {
        files.delete(pathOf(attempt, PENDING), false);
        files.delete(pathOf(attempt, COMMITTED), false);
      }
    }
    for (String consumer : table.consumerManager().listAllIds()) {
      if (consumer.startsWith(pinPrefix) && pinnedSnapshot(consumer) <= latest) {
        table.consumerManager().deleteConsumer(consumer);
      }
    }
    return listing.lastVersion() >= txn.version();
  }

  private long pinnedSnapshot(String consumer) {
    int start = pinPrefix.length();
    return Long.parseLong(consumer, start, consumer.indexOf('-', start), 10);
  }

  /** The attempt's snapshot, if it won. Fails if that has expired and the answer matters. */
  private Optional<Snapshot> snapshotOf(Attempt attempt, Listing listing) {
    try {
      return Optional.of(table.snapshotManager().tryGetSnapshot(attempt.snapshotId()))
          .filter(snapshot -> attempt.snapshotUuid().equals(snapshot.uuid()));
    } catch (FileNotFoundException expired) {
      if (attempt.version() <= listing.lastVersion()) {
        return Optional.empty();
      }
      throw new SpillwayException(
          """
          Cannot tell whether version %d of '%s' is already in %s: the write stopped during its \
          commit, and snapshot %d has since expired, because the consumer that kept it was \
          removed. Look for that write's rows in the table. If they are there, change the suffix \
          of %s to .committed; if not, delete that file. Then write again.\
          """
              .formatted(
                  attempt.version(),
                  txn.appId(),
                  table.fullName(),
                  attempt.snapshotId(),
                  pathOf(attempt, PENDING)));
    }
  }

  private Listing list() throws IOException {
    var listing = new Listing(new HashSet<>(), new HashSet<>());
    for (FileStatus file :
        files.exists(directory) ? files.listStatus(directory) : new FileStatus[0]) {
      String name = file.getPath().getName();
      Matcher parts = FILE_NAME.matcher(name);
      if (parts.matches()) {
        (name.endsWith(PENDING) ? listing.pending() : listing.committed())
            .add(
                new Attempt(
                    Long.parseLong(parts.group(1)),
                    Long.parseLong(parts.group(2)),
                    parts.group(3)));
      } else if (!name.startsWith(".")) {
        throw new SpillwayException(
            """
            Cannot tell what '%s' has written to %s: a newer Spillway made the record %s, or it \
            does not belong there. Run the Spillway version that last wrote for this application, \
            or remove a stray file.\
            """
                .formatted(txn.appId(), table.fullName(), file.getPath()));
      }
    }
    return listing;
  }

  private Path pathOf(Attempt attempt, String suffix) {
    return new Path(directory, attempt.name() + suffix);
  }

  private long latestSnapshot() {
    return Objects.requireNonNullElse(table.snapshotManager().latestSnapshotId(), 0L);
  }
}
