package dev.spillway.tests.cluster;

import static org.apache.spark.sql.RowFactory.create;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.jobs.CopyChangesJob;
import dev.spillway.tests.probes.Leftovers;
import dev.spillway.tests.storage.BothHalves;
import dev.spillway.tests.write.TableFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.utils.FileIOUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Kills a streaming query's driver at random moments, and restarts it from its checkpoint. */
public final class KilledDrivers {
  private static final int BACKLOG = 10;
  private static final int KEYS = 40;
  private static final String SUMS =
      "(k BIGINT, v BIGINT) TBLPROPERTIES ('primary-key'='k', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum'";

  /** What the changes go into. In a log, and in sums, a lost or repeated change shows. */
  public enum Target {
    LOG("(k BIGINT, v BIGINT, kind STRING, version BIGINT)"),
    SUMS_IN_DYNAMIC_BUCKETS(SUMS + ", 'dynamic-bucket.target-row-num'='8')"),
    SUMS_WITH_VECTORS(SUMS + ", 'bucket'='2', 'deletion-vectors.enabled'='true')"),
    SUMS_WITH_LOOKUP(SUMS + ", 'bucket'='2', 'changelog-producer'='lookup')"),
    SUMS_IN_FIXED_BUCKETS(SUMS + ", 'bucket'='2')");

    private final String definition;

    Target(String definition) {
      this.definition = definition;
    }
  }

  private final SparkSession stock;
  private final Path directory;
  private final String checkpoint;
  private final Consumer<Submission> setUp;
  private final String source = TestSpark.uniqueName("killed_source");
  private final String target = TestSpark.uniqueName("killed_target");
  private final Map<Long, Long> rows = new HashMap<>();
  private final List<Row> changes = new ArrayList<>();
  private long commits;

  /** {@code setUp} gives each driver the catalog that {@code stock} has. */
  public KilledDrivers(
      SparkSession stock, Path directory, String checkpoint, Consumer<Submission> setUp) {
    this.stock = stock;
    this.directory = directory;
    this.checkpoint = checkpoint;
    this.setUp = setUp;
  }

  /** Checks that every change arrives once. */
  public void check(Target kind, int kills, long seed) throws Exception {
    Random random = new Random(seed);
    SparkSession.setActiveSession(stock);
    stock.sql(
        "CREATE TABLE %s (k BIGINT, v BIGINT) TBLPROPERTIES ('primary-key'='k', 'bucket'='2')"
            .formatted(source));
    stock.sql("CREATE TABLE " + target + " " + kind.definition);
    FileStoreTable copy = table(target);

    for (int kill = 0; kill < kills; kill++) {
      long copied = latestSnapshot(copy);
      while (commits < appends(copy) + BACKLOG) {
        commitToSource(random);
      }
      try (Submission driver = start("run-" + kill, kind)) {
        driver.awaitWhileRunning(() -> latestSnapshot(copy) > copied);
        // No delay aims between Paimon's commit and Spark's. A delay lands anywhere in a batch.
        Thread.sleep(kill % 2 == 0 ? 0 : random.nextInt(700));
        driver.requireRunning();
      }
      FileIOUtils.deleteDirectoryQuietly(directory.resolve("run-" + kill + "/local").toFile());
    }
    try (Submission driver = start("last-run", kind)) {
      driver.awaitSuccess(3);
      assertThat(Leftovers.scratchFiles(driver.localDirectory())).isEmpty();
    }

    if (kind == Target.LOG) {
      assertThat(stock.table(target).collectAsList()).containsExactlyInAnyOrderElementsOf(changes);
    } else {
      assertThat(stock.table(target).where("v != 0").collectAsList())
          .containsExactlyInAnyOrderElementsOf(stock.table(source).collectAsList());
    }
    assertThat(TableFiles.writtenAfter(copy, 0))
        .isNotEmpty()
        .allMatch(it -> TableFiles.isSpillways(copy, it));
  }

  private Submission start(String run, Target kind) throws Exception {
    Submission driver = new Submission(directory.resolve(run));
    setUp.accept(driver);
    return driver.start(
        CopyChangesJob.class,
        source,
        kind == Target.LOG ? table(target).location() : target,
        checkpoint,
        kind == Target.LOG ? "log" : "apply");
  }

  /** Commits random changes through Paimon's own API, and notes what they must read as. */
  private void commitToSource(Random random) throws Exception {
    // Its only writer needs no lock, and a SQLite catalog could not share one with the driver.
    FileStoreTable locking = table(source);
    FileStoreTable table = FileStoreTableFactory.create(locking.fileIO(), locking.location());
    long version = latestSnapshot(table) + 1;
    long value = ++commits;
    var builder = table.newBatchWriteBuilder();
    try (var write = builder.newWrite();
        var commit = builder.newCommit()) {
      for (long key : random.longs(0, KEYS).distinct().limit(KEYS / 4).toArray()) {
        Long old = rows.get(key);
        if (old != null && random.nextInt(4) == 0) {
          rows.remove(key);
          write.write(GenericRow.ofKind(RowKind.DELETE, key, old));
          changes.add(create(key, old, "delete", version));
        } else {
          rows.put(key, value);
          write.write(GenericRow.of(key, value));
          if (old != null) {
            changes.add(create(key, old, "update_preimage", version));
          }
          changes.add(create(key, value, old == null ? "insert" : "update_postimage", version));
        }
      }
      commit.commit(write.prepareCommit());
    }
  }

  private FileStoreTable table(String name) throws Exception {
    return new BothHalves(stock, checkpoint).table(name);
  }

  /** The batches that have arrived. */
  private static long appends(FileStoreTable table) {
    return TableFiles.snapshots(table).stream()
        .filter(snapshot -> snapshot.commitKind() == CommitKind.APPEND)
        .count();
  }

  private static long latestSnapshot(FileStoreTable table) {
    Long id = table.snapshotManager().latestSnapshotId();
    return id == null ? 0 : id;
  }
}
