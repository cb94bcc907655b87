package dev.spillway.tests.cluster;

import dev.spillway.spark.SpillwayCatalog;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.KilledDrivers.Target;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code -Dspillway.kills} spreads more kills over more kinds of table, two at least for each. */
class KilledDriverIT {
  private static final int KILLS = Integer.getInteger("spillway.kills", 2);
  private static final long SEED = Long.getLong("spillway.seed", 1);

  @TempDir Path directory;

  static List<Target> targets() {
    return Stream.of(Target.values()).limit(Math.max(1, KILLS / 2)).toList();
  }

  @ParameterizedTest
  @MethodSource("targets")
  void everyChangeArrivesOnce(Target target) throws Exception {
    new KilledDrivers(
            TestSpark.stock(),
            directory,
            directory.resolve("checkpoint").toString(),
            driver -> {
              if (target != Target.LOG) {
                driver.with("spark.sql.catalog.paimon", SpillwayCatalog.class.getName());
              }
            })
        .check(target, KILLS / targets().size(), SEED);
  }
}
