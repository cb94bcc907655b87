package dev.spillway.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.jobs.RebuildJob;
import dev.spillway.tests.cluster.jobs.RebuildJob.Work;
import dev.spillway.tests.write.TableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import org.apache.paimon.Snapshot;
import org.apache.paimon.utils.FileIOUtils;
import org.apache.paimon.utils.SnapshotManager;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kills the driver during refreshes and resyncs. Each next run checks what it goes on from. */
@EnabledIfSystemProperty(named = "spillway.rebuildKills", matches = "\\d+")
class KilledRebuildIT {
  private final String source = TestSpark.uniqueName("rebuilt_source");
  private final String target = TestSpark.uniqueName("rebuilt_target");

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void theTargetEndsEqualToItsQuery(Work work) throws Exception {
    SparkSession spark = TestSpark.spillway();
    spark.sql(
        "CREATE TABLE %s TBLPROPERTIES ('primary-key'='k', 'bucket'='2') AS SELECT id AS k, id AS v FROM range(40)"
            .formatted(source));
    spark.sql(
        work == Work.REFRESH
            ? "CREATE MATERIALIZED VIEW %s TBLPROPERTIES ('spillway.view.refresh'='incremental') AS %s"
                .formatted(target, work.queryOf(source))
            : "CREATE TABLE %s (g BIGINT, total BIGINT) TBLPROPERTIES ('primary-key'='g', 'bucket'='2', 'merge-engine'='aggregation', 'fields.total.aggregate-function'='sum')"
                .formatted(target));
    SnapshotManager snapshots = TestSpark.table(target).snapshotManager();
    var random = new Random(Long.getLong("spillway.seed", 1));

    for (int kill = 0; kill < Integer.getInteger("spillway.rebuildKills"); kill++) {
      try (Submission driver = start("run-" + kill, work, Integer.MAX_VALUE)) {
        driver.awaitWhileRunning(() -> driver.log().contains(RebuildJob.ROUND_DONE));
        long before = snapshots.latestSnapshotId();
        if (kill % 2 == 0) {
          // This aims between the commit and what follows it.
          driver.awaitWhileRunning(() -> snapshots.latestSnapshotId() > before);
        } else {
          Thread.sleep(random.nextInt(700));
        }
        driver.requireRunning();
      }
      FileIOUtils.deleteDirectoryQuietly(directory.resolve("run-" + kill + "/local").toFile());
    }
    try (Submission driver = start("last-run", work, 2)) {
      driver.awaitSuccess(3);
    }

    SparkSession later = TestSpark.spillway();
    assertThat(later.table(target).collectAsList())
        .containsExactlyInAnyOrderElementsOf(later.sql(work.queryOf(source)).collectAsList());
    assertThat(TableFiles.snapshots(TestSpark.table(target)))
        .extracting(Snapshot::commitKind)
        .filteredOn(kind -> kind != Snapshot.CommitKind.COMPACT)
        .last()
        .isEqualTo(
            work == Work.REFRESH ? Snapshot.CommitKind.APPEND : Snapshot.CommitKind.OVERWRITE);
  }

  private Submission start(String run, Work work, int rounds) throws IOException {
    return new Submission(directory.resolve(run))
        .with("spark.log.level", "WARN")
        .with("spark.sql.catalog.paimon.cache-enabled", "false")
        .start(RebuildJob.class, source, target, work, directory.resolve("checkpoint"), rounds);
  }
}
