package dev.spillway.spark.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spillway.spark.paimon.PaimonTables;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * What one application has committed to a table, in the table's directory. {@code docs/formats.md}
 * has the format.
 *
 * <p>A file says all that it has to say in its name, and is never renamed. Before an attempt offers
 * Paimon a snapshot, it records that snapshot's id and UUID, so Paimon's own atomic commit decides
 * the outcome. A consumer keeps the snapshot from expiring until that outcome is written down.
 *
 * <p>A listing may miss a file that is deleted meanwhile. So a winner's record goes only once a
 * later version has a snapshot, which makes the commit of whoever missed it fail and look again.
 *
 * <p>A rollback or a fast-forward changes the snapshots and not these files. So a record counts
 * only while its snapshot stands or has expired, and each snapshot also names its version.
 */
final class TxnLog {
  private static final String PENDING = ".pending";
  private static final String COMMITTED = ".committed";
  private static final String UNDONE = ".undone";
  private static final String MARK = "mark=";
  private static final String REPLACING = ".replacing-";
  private static final Pattern FILE_NAME =
      Pattern.compile("v1-(\\d{1,19})-(\\d{1,18})-([0-9a-f-]{36})\\.(?:pending|committed|undone)");

  /** One offer of a snapshot for a version. */
  record Attempt(long version, long snapshotId, String snapshotUuid) {
    String name() {
      return "v1-" + version + "-" + snapshotId + "-" + snapshotUuid;
    }
  }

  private record Listing(Set<Attempt> pending, Set<Attempt> committed, Set<Attempt> undone) {
    long lastVersion() {
      return last().map(Attempt::version).orElse(-1L);
    }

    Optional<Attempt> last() {
      return committed.stream().max(Comparator.comparingLong(Attempt::version));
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
  private final Ancestry ancestry;
  private final String root;
  private final Path directory;
  private final String pinPrefix;
  private final String property;
  private long searchedUpTo;
  private @Nullable Attempt newestInSnapshots;

  TxnLog(FileStoreTable table, TxnId txn) {
    this.table = table;
    this.files = table.fileIO();
    this.txn = txn;
    this.ancestry = new Ancestry(table);
    // A hash is a safe name of a fixed length, whatever the id holds.
    String app = DigestUtils.sha256Hex(txn.appId().getBytes(UTF_8));
    this.root = PaimonTables.identityOf(table);
    this.directory = new Path(root + "/spillway/txn/" + app);
    this.pinPrefix = "spillway-txn-" + app + "-";
    this.property = "spillway.txn." + app;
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

  /** The snapshot, with the version that it holds and its mark. */
  Snapshot named(Snapshot snapshot) throws IOException {
    return GuardedTables.withProperties(
        ancestry.marked(snapshot), Map.of(property, Long.toString(txn.version())));
  }

  /** Durably records a snapshot that is about to be offered. */
  void begin(Snapshot snapshot, Optional<StreamBatch> batch) throws IOException {
    var attempt = new Attempt(txn.version(), snapshot.id(), snapshot.uuid());
    // Paimon's own way to write a consumer can leave it empty, which stops all expiry.
    Path pin =
        new Path(root + "/consumer/consumer-" + pinPrefix + snapshot.id() + "-" + snapshot.uuid());
    if (!files.tryToWriteAtomic(
        pin, new org.apache.paimon.consumer.Consumer(snapshot.id()).toJson())) {
      throw new IOException("Cannot create " + pin);
    }
    String content = txn.appId() + batch.map(it -> "\n" + it).orElse("");
    files.writeFile(pathOf(attempt, PENDING), content, false);
  }

  /** Notes that the attempt is in the table, and owes nothing more. */
  void confirm(Snapshot winner, long version) throws IOException {
    var attempt = new Attempt(version, winner.id(), winner.uuid());
    long mark = ancestry.markOf(winner);
    ancestry.reached(mark);
    files.writeFile(pathOf(attempt, COMMITTED), MARK + mark, true);
  }

  /** The last version that is in the table, once all is settled. */
  Optional<Attempt> last() throws IOException {
    return list().last();
  }

  /** The micro-batch that made an attempt, where its record says. */
  Optional<StreamBatch> batchOf(Attempt attempt) throws IOException {
    try {
      String content = files.readFileUtf8(pathOf(attempt, PENDING));
      return StreamBatch.parse(
          StringUtils.right(content, content.length() - txn.appId().length()).strip());
    } catch (FileNotFoundException absent) {
      return Optional.empty();
    }
  }

  /** The file that stands while a replacement for this version may have emptied the table. */
  Path newReplacementMark() {
    return new Path(directory, REPLACING + txn.version() + "-" + UUID.randomUUID());
  }

  /** The marks of all versions' replacements, by version. */
  Map<Path, Long> replacementMarks() throws IOException {
    return Arrays.stream(listFiles())
        .map(FileStatus::getPath)
        .filter(path -> path.getName().startsWith(REPLACING))
        .collect(Collectors.toMap(path -> path, path -> numberAfter(REPLACING, path.getName())));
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
        confirm(won.get(), attempt.version());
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
    for (Attempt attempt : listing.undone()) {
      // Once its snapshot's id has expired, the old record would pass for a winner's.
      files.writeFile(pathOf(attempt, UNDONE), "", true);
      files.delete(pathOf(attempt, PENDING), false);
      files.delete(pathOf(attempt, COMMITTED), false);
      if (listing.last().isPresent()) {
        files.delete(pathOf(attempt, UNDONE), false);
      } else if (attempt.version() > txn.version()) {
        throw TxnErrors.rolledBack(table, txn, attempt.version());
      }
    }
    for (String consumer : table.consumerManager().listAllIds()) {
      if (consumer.startsWith(pinPrefix) && numberAfter(pinPrefix, consumer) <= latest) {
        table.consumerManager().deleteConsumer(consumer);
      }
    }
    if (listing.lastVersion() < txn.version()) {
      return false;
    }
    checkStillStands(listing.last().orElseThrow());
    return true;
  }

  private void checkStillStands(Attempt last) throws IOException {
    String mark;
    try {
      // A record that a user has renamed holds the id instead.
      mark = StringUtils.substringAfter(files.readFileUtf8(pathOf(last, COMMITTED)), MARK);
    } catch (FileNotFoundException outdated) {
      // A later version has committed meanwhile.
      return;
    }
    if (ancestry.isInDoubt(last.snapshotId(), mark)) {
      throw TxnErrors.mayBeRolledBack(table, txn, last.version());
    }
  }

  private static long numberAfter(String prefix, String name) {
    return Long.parseLong(name, prefix.length(), name.indexOf('-', prefix.length()), 10);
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
      throw TxnErrors.outcomeUnknown(table, txn, attempt, pathOf(attempt, PENDING));
    }
  }

  private Listing list() throws IOException {
    var listing = new Listing(new HashSet<>(), new HashSet<>(), new HashSet<>());
    for (FileStatus file : listFiles()) {
      String name = file.getPath().getName();
      Matcher parts = FILE_NAME.matcher(name);
      if (parts.matches()) {
        var attempt =
            new Attempt(
                Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)), parts.group(3));
        if (name.endsWith(PENDING)) {
          listing.pending().add(attempt);
        } else if (name.endsWith(UNDONE) || wasRemoved(attempt)) {
          listing.undone().add(attempt);
        } else {
          listing.committed().add(attempt);
        }
      } else if (!name.startsWith(".")) {
        throw TxnErrors.unknownRecord(table, txn, file.getPath());
      }
    }
    listing.committed().removeAll(listing.undone());
    listing.pending().removeAll(listing.undone());
    newestInSnapshots(listing.last().map(Attempt::snapshotId).orElse(0L))
        .ifPresent(listing.pending()::add);
    return listing;
  }

  private boolean wasRemoved(Attempt winner) {
    try {
      Snapshot snapshot = table.snapshotManager().tryGetSnapshot(winner.snapshotId());
      return !winner.snapshotUuid().equals(snapshot.uuid());
    } catch (FileNotFoundException gone) {
      return winner.snapshotId() > latestSnapshot();
    }
  }

  /** A winner that came from a branch, or that a rollback made the last one again. */
  private Optional<Attempt> newestInSnapshots(long after) {
    long latest = latestSnapshot();
    try {
      for (long id = latest; id > Math.max(after, searchedUpTo); id--) {
        Snapshot snapshot = table.snapshotManager().tryGetSnapshot(id);
        String version = GuardedTables.propertiesOf(snapshot).get(property);
        if (version != null) {
          newestInSnapshots = new Attempt(Long.parseLong(version), id, snapshot.uuid());
          break;
        }
      }
    } catch (FileNotFoundException expired) {
      // So have all before it.
    }
    searchedUpTo = latest;
    return Optional.ofNullable(newestInSnapshots).filter(it -> it.snapshotId() > after);
  }

  private FileStatus[] listFiles() throws IOException {
    return files.exists(directory) ? files.listStatus(directory) : new FileStatus[0];
  }

  private Path pathOf(Attempt attempt, String suffix) {
    return new Path(directory, attempt.name() + suffix);
  }

  private long latestSnapshot() {
    return Objects.requireNonNullElse(table.snapshotManager().latestSnapshotId(), 0L);
  }
}
