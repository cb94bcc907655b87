package dev.spillway.spark.commit;

import dev.spillway.SpillwayException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.SnapshotCommit;
import org.apache.paimon.options.Options;
import org.apache.paimon.partition.PartitionStatistics;
import org.apache.paimon.table.CatalogEnvironment;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.Instant;
import org.apache.paimon.table.PartitionModification;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.paimon.utils.SnapshotLoader;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;

/**
 * Tables that show each new snapshot to a guard before it is committed. Every copy of such a table
 * keeps the guard, so it holds for any writer, Paimon's own included. A table can have several, and
 * the last one added sees a snapshot first.
 */
public final class GuardedTables {
  private GuardedTables() {}

  /** Stands around the one atomic step of Paimon's commit. */
  public interface Guard {
    /**
     * Whether the snapshot was committed, as {@code step} says. If not, Paimon tries again. Only
     * one commit gets an id, so what holds of the snapshot before this one holds if this one gets
     * in.
     *
     * @throws SpillwayException to refuse the commit, which ends Paimon's tries
     */
    boolean offer(Snapshot snapshot, AtomicStep step) throws Exception;
  }

  /** Commits the offered snapshot, or one {@linkplain #withProperties amended} from it. */
  public interface AtomicStep {
    boolean commit(Snapshot snapshot) throws Exception;
  }

  /** The table with one more guard, and with these options on top of its own. */
  public static FileStoreTable guard(FileStoreTable table, Options options, Guard guard) {
    FileStoreTable guarded =
        FileStoreTableFactory.createWithoutFallbackBranch(
            table.fileIO(),
            table.location(),
            table.schema(),
            options,
            new Environment(table.catalogEnvironment(), guard));
    guarded.setManifestCache(table.getManifestCache());
    return guarded;
  }

  /** The table's guard of this type, if it has one. */
  public static <G extends Guard> Optional<G> guardOf(FileStoreTable table, Class<G> type) {
    CatalogEnvironment environment = table.catalogEnvironment();
    for (; environment instanceof Environment guarded; environment = guarded.original) {
      if (type.isInstance(guarded.guard)) {
        return Optional.of(type.cast(guarded.guard));
      }
    }
    return Optional.empty();
  }

  /** Runs work that commits to a guarded table, and throws a refusal as its guard did. */
  public static void committing(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException failure) {
      throw ExceptionUtils.findThrowable(failure, Refused.class)
          .<RuntimeException>map(refused -> refused.refusal)
          .orElse(failure);
    }
  }

  /** The same snapshot with more properties. Later snapshots do not inherit them. */
  public static Snapshot withProperties(Snapshot snapshot, Map<String, String> added) {
    Map<String, String> properties = new HashMap<>(propertiesOf(snapshot));
    properties.putAll(added);
    return amended(snapshot, properties, snapshot.nextRowId());
  }

  static Snapshot withNextRowId(Snapshot snapshot, long nextRowId) {
    return amended(snapshot, snapshot.properties(), nextRowId);
  }

  private static Snapshot amended(
      Snapshot snapshot, @Nullable Map<String, String> properties, @Nullable Long nextRowId) {
    return new Snapshot(
        snapshot.version(),
        snapshot.uuid(),
        snapshot.id(),
        snapshot.schemaId(),
        snapshot.baseManifestList(),
        snapshot.baseManifestListSize(),
        snapshot.deltaManifestList(),
        snapshot.deltaManifestListSize(),
        snapshot.changelogManifestList(),
        snapshot.changelogManifestListSize(),
        snapshot.indexManifest(),
        snapshot.commitUser(),
        snapshot.writerVersion(),
        snapshot.commitIdentifier(),
        snapshot.commitKind(),
        snapshot.timeMillis(),
        snapshot.totalRecordCount(),
        snapshot.deltaRecordCount(),
        snapshot.changelogRecordCount(),
        snapshot.watermark(),
        snapshot.statistics(),
        properties,
        nextRowId,
        snapshot.operation());
  }

  public static Map<String, String> propertiesOf(Snapshot snapshot) {
    return Objects.requireNonNullElse(snapshot.properties(), Map.of());
  }

  /** Carries a refusal past Paimon, which takes its type to mean that a catalog lacks a feature. */
  private static final class Refused extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    private final SpillwayException refusal;

    Refused(SpillwayException refusal) {
      super(refusal.getMessage(), refusal);
      this.refusal = refusal;
    }
  }

  /** The guard stays on the driver, where commits are made. */
  private static final class Environment extends CatalogEnvironment {
    private static final long serialVersionUID = 1L;

    private final CatalogEnvironment original;
    private final transient @Nullable Guard guard;
    private final transient @Nullable AtomicReference<Refused> refused = new AtomicReference<>();

    Environment(CatalogEnvironment original, Guard guard) {
      super(
          original.identifier(),
          original.uuid(),
          original.catalogLoader(),
          original.lockFactory(),
          original.lockContext(),
          original.catalogContext(),
          original.supportsVersionManagement(),
          false);
      this.original = original;
      this.guard = guard;
    }

    @Override
    public @Nullable PartitionModification partitionModification() {
      return original.partitionModification();
    }

    @Override
    public SnapshotCommit snapshotCommit(SnapshotManager snapshots) {
      return new Commit(
          original.snapshotCommit(snapshots),
          Objects.requireNonNull(guard),
          Objects.requireNonNull(refused));
    }

    @Override
    public @Nullable SnapshotLoader snapshotLoader() {
      return refused == null
          ? original.snapshotLoader()
          : new Loader(original.snapshotLoader(), refused);
    }
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private record Commit(SnapshotCommit original, Guard guard, AtomicReference<Refused> refused)
      implements SnapshotCommit {
    @Override
    public boolean commit(
        @Nullable String baseUuid,
        Snapshot snapshot,
        String branch,
        List<PartitionStatistics> statistics)
        throws Exception {
      try {
        return guard.offer(
            snapshot, amended -> original.commit(baseUuid, amended, branch, statistics));
      } catch (SpillwayException refusal) {
        var carried = new Refused(refusal);
        refused.set(carried);
        throw carried;
      }
    }

    @Override
    public void close() throws Exception {
      // If that was Paimon's last try, the refusal went out as the cause of its own error.
      refused.set(null);
      original.close();
    }
  }

  /**
   * Paimon retries whatever the atomic step throws. Each try begins by asking this for the latest
   * snapshot, which is where a refusal can end them.
   */
  private static final class Loader implements SnapshotLoader {
    private static final long serialVersionUID = 1L;

    private final @Nullable SnapshotLoader original;
    private final transient @Nullable AtomicReference<Refused> refused;

    Loader(@Nullable SnapshotLoader original, @Nullable AtomicReference<Refused> refused) {
      this.original = original;
      this.refused = refused;
    }

    @Override
    public Optional<Snapshot> load() throws IOException {
      Refused refusal = refused == null ? null : refused.getAndSet(null);
      if (refusal != null) {
        throw refusal;
      }
      return catalog().load();
    }

    @Override
    public void rollback(Instant instant) throws IOException {
      catalog().rollback(instant);
    }

    @Override
    public SnapshotLoader copyWithBranch(String branch) {
      return new Loader(original == null ? null : original.copyWithBranch(branch), refused);
    }

    private SnapshotLoader catalog() {
      if (original == null) {
        // Paimon then turns to the file system.
        throw new UnsupportedOperationException();
      }
      return original;
    }
  }
}
