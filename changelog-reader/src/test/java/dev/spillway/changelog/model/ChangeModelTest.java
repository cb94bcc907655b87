package dev.spillway.changelog.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random histories of every kind of table, with each snapshot's changes checked against Paimon's
 * time travel. {@code -Dspillway.seeds} sets the histories of each kind, and {@code
 * -Dspillway.firstSeed} repeats those of a failure. Otherwise each run has fresh ones.
 */
class ChangeModelTest {
  private static final int SEEDS = Integer.getInteger("spillway.seeds", 1);
  private static final int FIRST_SEED =
      Integer.getInteger("spillway.firstSeed", new Random().nextInt(1 << 30));
  private static final String SUM = "merge-engine=aggregation fields.v.aggregate-function=sum ";
  private static final String PARTIAL = "merge-engine=partial-update ";
  private static final String VECTORS = "deletion-vectors.enabled=true ";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bucket=2",
        "bucket=-1",
        "file.format=orc data-file.thin-mode=true",
        "file.format=avro write-only=true",
        "ignore-delete=true",
        "sequence.field=ts",
        "sequence.field=ts sequence.field.sort-order=descending write-only=true",
        "sequence.snapshot-ordering=true write-only=true",
        "changelog-producer=lookup bucket=2",
        "changelog-producer=input",
        SUM,
        SUM + "aggregation.remove-record-on-delete=true sequence.field=ts",
        SUM + "changelog-producer=lookup",
        SUM + "force-lookup=true sequence.field=ts",
        PARTIAL + "partial-update.remove-record-on-delete=true",
        PARTIAL + "fields.ts.sequence-group=v,s fields.v.aggregate-function=sum",
        "bucket=-2",
      })
  void mergedTables(String options) throws Exception {
    check("p,k", options);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        VECTORS + "bucket=2",
        VECTORS + "bucket=-1 deletion-vectors.bitmap64=true changelog-producer=lookup",
        VECTORS + "sequence.field=ts deletion-vectors.merge-on-read=true",
        VECTORS + SUM + "deletion-vectors.merge-on-read=true",
        VECTORS + PARTIAL + "partial-update.remove-record-on-delete=true",
        "merge-engine=first-row",
      })
  void tablesThatHideLevelZero(String options) throws Exception {
    check("p,k", options);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", VECTORS})
  void crossPartitionTables(String options) throws Exception {
    check("k", "bucket=-1 " + options);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bucket=-1",
        "bucket=2",
        VECTORS + "bucket=-1 deletion-vectors.bitmap64=true",
        VECTORS + "bucket=2",
        "bucket=-1 row-tracking.enabled=true",
        VECTORS + "bucket=-1 row-tracking.enabled=true",
      })
  void appendTables(String options) throws Exception {
    check("", options);
  }

  private void check(String key, String options) throws Exception {
    long changes = 0;
    for (int seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
      RandomHistory history =
          new RandomHistory(
              directory,
              key,
              options,
              (key + options).hashCode() * 1_000_003L + seed * 0x9E3779B97F4A7C15L);
      try {
        changes += history.check();
      } catch (Exception | AssertionError e) {
        throw new AssertionError(
            "-Dspillway.firstSeed=" + seed + " failed after " + history.log, e);
      }
    }
    assertThat(changes).isPositive();
  }
}
