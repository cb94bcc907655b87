package dev.spillway.spark.commit;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.SnapshotCommit;
import org.apache.paimon.options.Options;
import org.apache.paimon.partition.PartitionStatistics;
import org.apache.paimon.table.CatalogEnvironment;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.Instant;
import org.apache.paimon.table.PartitionModification;
import org.apache.paimon.utils.SnapshotLoader;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;

/**
 * Tables that show each new snapshot to a guard before it is committed. Every copy of such a table
 * keeps the guard, so it holds for any writer, Paimon's own included.
 */
final class GuardedTables {
  private GuardedTables() {}

  /** Stands around the one atomic step of Paimon's commit. */
  interface Guard {
    /** Whether the snapshot was committed, as {@code commit} says. If not, Paimon tries again. */
    boolean offer(Snapshot snapshot, Callable<Boolean> commit) throws Exception;

    /** Runs before each try, and throws to end them. Paimon retries whatever an offer throws. */
    void beforeTry();
  }

  static FileStoreTable guard(FileStoreTable table, Options options, Guard guard) {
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

  static boolean isGuarded(FileStoreTable table) {
    return table.catalogEnvironment() instanceof Environment;
  }

  /** The guard stays on the driver, where commits are made. */
  private static final class Environment extends CatalogEnvironment {
    private static final long serialVersionUID = 1L;

    private final CatalogEnvironment original;
    private final transient @Nullable Guard guard;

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
      return new Commit(original.snapshotCommit(snapshots), Objects.requireNonNull(guard));
    }

    @Override
    public @Nullable SnapshotLoader snapshotLoader() {
      return guard == null
          ? original.snapshotLoader()
          : new Loader(original.snapshotLoader(), guard);
    }
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private record Commit(SnapshotCommit original, Guard guard) implements SnapshotCommit {
    @Override
    public boolean commit(
        @Nullable String baseUuid,
        Snapshot snapshot,
        String branch,
        List<PartitionStatistics> statistics)
        throws Exception {
      return guard.offer(snapshot, () -> original.commit(baseUuid, snapshot, branch, statistics));
    }

    @Override
    public void close() throws Exception {
      original.close();
    }
  }

  /** Each try begins by asking this for the latest snapshot. */
  private static final class Loader implements SnapshotLoader {
    private static final long serialVersionUID = 1L;

    private final @Nullable SnapshotLoader original;
    private final transient @Nullable Guard guard;

    Loader(@Nullable SnapshotLoader original, @Nullable Guard guard) {
      this.original = original;
      this.guard = guard;
    }

    @Override
    public Optional<Snapshot> load() throws IOException {
      if (guard != null) {
        guard.beforeTry();
      }
      return catalog().load();
    }

    @Override
    public void rollback(Instant instant) throws IOException {
      catalog().rollback(instant);
    }

    @Override
    public SnapshotLoader copyWithBranch(String branch) {
      return new Loader(original == null ? null : original.copyWithBranch(branch), guard);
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
