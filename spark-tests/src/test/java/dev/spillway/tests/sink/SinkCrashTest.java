package dev.spillway.tests.sink;

import static dev.spillway.tests.probes.FaultyFileSystem.Operation.AFTER_RENAME;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.CLOSE;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.RENAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.HashIndexes;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.probes.Leftovers;
import dev.spillway.tests.sink.Kill.Point;
import dev.spillway.tests.write.TableFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.table.BucketMode;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Wherever a batch stops, the restart leaves the table as a clean run would have. */
class SinkCrashTest {
  private static final String COLUMNS = "p INT, k INT, v INT";
  private static final String KEYED = "primary-key=p,k; ";
  private static final String SUM = "merge-engine=aggregation; fields.v.aggregate-function=sum";

  private enum Step {
    DATA_FILES,
    RECORD,
    APPEND,
    COMPACT,
    MARK,
    SPARKS_COMMIT;

    Kill kill(int batch) {
      var recorded = new Point(AFTER_RENAME, "/" + batch + ".pending");
      return switch (this) {
        case DATA_FILES -> Kill.at(new Point(CLOSE, "/p=" + batch + "/"));
        case RECORD -> Kill.at(new Point(RENAME, "/" + batch + ".pending"));
        case APPEND -> Kill.at(recorded, new Point(RENAME, Kill.SNAPSHOT));
        case COMPACT -> Kill.at(recorded, new Point(AFTER_RENAME, Kill.SNAPSHOT));
        case MARK -> Kill.at(new Point(RENAME, "/" + batch + ".committed"));
        case SPARKS_COMMIT -> Kill.at(new Point(RENAME, "/commits/" + batch));
      };
    }
  }

  private Lake lake;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
  }

  @AfterEach
  void heal() {
    FaultyFileSystem.heal();
  }

  static Stream<String> kindsOfTable() {
    return Stream.of(
        "bucket=-1",
        "bucket=1; bucket-key=k",
        KEYED + "bucket=1; changelog-producer=lookup; " + SUM,
        KEYED + "bucket=1; changelog-producer=full-compaction; full-compaction.delta-commits=1",
        KEYED + "bucket=1; deletion-vectors.enabled=true",
        KEYED + "bucket=1; merge-engine=first-row; file.format=avro",
        KEYED + "bucket=-1; " + SUM,
        KEYED + "bucket=-2; " + SUM,
        KEYED + "bucket=-2; postpone.default-bucket-num=1; " + SUM,
        "primary-key=k; bucket=-1; " + SUM);
  }

  /** Each batch has a partition to itself, so that no later one does the work that it owes. */
  @ParameterizedTest
  @MethodSource("kindsOfTable")
  void aKillAtEachStepLosesAndRepeatsNothing(String options) throws Exception {
    String table =
        lake.create(
            "(" + COLUMNS + ") PARTITIONED BY (p)", options + "; partition.end-input-to-done=true");
    List<String> expected = new ArrayList<>();
    for (Step step : Step.values()) {
      int batch = step.ordinal();
      lake.feed("{\"p\":%d,\"k\":%d,\"v\":1}".formatted(batch, batch));
      expected.add("[%d, %d, 1]".formatted(batch, batch));
      try (Kill kill = step.kill(batch)) {
        assertThatThrownBy(() -> lake.pipe(lake.input(COLUMNS), table))
            .isInstanceOf(StreamingQueryException.class);
        assertThat(kill.happened()).as("killed at %s", step).isTrue();
      }
    }
    lake.pipe(lake.input(COLUMNS), table);

    assertThat(lake.rows(table)).isEqualTo(expected);
    assertThat(Leftovers.filesUnder(TableFiles.directory(TestSpark.table(table))))
        .filteredOn(file -> file.getName().equals("_SUCCESS"))
        .as("partition-done marks")
        .hasSameSizeAs(expected);
    if (TestSpark.table(table).bucketMode() == BucketMode.HASH_DYNAMIC) {
      HashIndexes.assertSound(TestSpark.table(table));
    }
    List<Snapshot> snapshots = lake.snapshots(table);
    assertThat(snapshots)
        .filteredOn(snapshot -> snapshot.commitKind() == CommitKind.APPEND)
        .hasSameSizeAs(expected);
    long changelog =
        snapshots.stream()
            .mapToLong(snapshot -> Objects.requireNonNullElse(snapshot.changelogRecordCount(), 0L))
            .sum();
    assertThat(changelog).isEqualTo(options.contains("changelog-producer") ? expected.size() : 0);
  }

  @Test
  void aWriterThatCompactsTheBatchFirstNeitherStopsNorHidesIt() throws Exception {
    String table =
        lake.create(
            "(" + COLUMNS + ") PARTITIONED BY (p)",
            KEYED + "bucket=1; deletion-vectors.enabled=true");
    lake.feed("{\"p\":0,\"k\":1,\"v\":1}", "{\"p\":1,\"k\":1,\"v\":1}");
    Kill.overtake(
        new Point(AFTER_RENAME, Kill.SNAPSHOT),
        () -> TestSpark.stock().sql("INSERT INTO " + table + " VALUES (0, 2, 2)"));
    lake.pipe(lake.input(COLUMNS), table);

    assertThat(lake.rows(table)).containsExactly("[0, 1, 1]", "[0, 2, 2]", "[1, 1, 1]");
  }
}
