package dev.spillway.tests.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.changelog.ResyncRequiredException;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.sink.RandomPipeline.Target;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random queries over a random history, with kills, new checkpoints, rollbacks and expiry. Each
 * target equals its recomputed query, or the query is refused, and then it is not on the
 * allow-list.
 */
class RandomPipelinesTest {
  private static final int ROUNDS = 3;
  private static final int KEYS = 12;
  private static final String COLUMNS = "(id BIGINT, slot BIGINT, grp INT, amount BIGINT)";
  private static final String SOURCE = "primary-key=id; bucket=2; changelog-producer=on-read";

  private enum Mishap {
    KILL,
    KILL_AND_NEW_CHECKPOINT,
    NEW_CHECKPOINT,
    ROLLBACK,
    EXPIRY
  }

  private Lake lake;
  private Random random;
  private String source;
  private String other;
  private String groups;
  private int shift;
  private int checkpoint;

  static IntStream seeds() {
    int first = Integer.getInteger("spillway.firstSeed", 0);
    return IntStream.range(
        first, first + Integer.getInteger("spillway.seeds", Target.values().length));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aTargetEqualsItsQueryOrTheQueryIsRefused(int seed, @TempDir Path directory)
      throws Exception {
    random = new Random(new SplittableRandom(seed).nextLong());
    lake = new Lake(directory);
    source = lake.create(COLUMNS, SOURCE);
    other = lake.create(COLUMNS, SOURCE);
    groups = lake.create("(grp INT, parent INT)", "bucket=-1");
    lake.sql("INSERT INTO " + groups + " VALUES (0, 1), (1, 1)");
    lake.sql("INSERT INTO " + other + " VALUES " + rows());
    lake.sql("INSERT INTO " + source + " VALUES " + rows());
    var pipeline = new RandomPipeline(lake, random, Target.values()[seed % Target.values().length]);
    try {
      run(pipeline, false);
    } catch (StreamingQueryException | AnalysisException refusal) {
      assertThat(pipeline.mustRun()).as("%s: %s", pipeline, refusal).isFalse();
      assertThat(lake.snapshots(pipeline.table)).isEmpty();
      return;
    }
    for (int round = 0; round < ROUNDS; round++) {
      for (int i = random.nextInt(3); i >= 0; i--) {
        lake.sql(statement());
      }
      Mishap mishap = Mishap.values()[random.nextInt(Mishap.values().length)];
      suffer(mishap, pipeline);
      try {
        run(pipeline, false);
      } catch (StreamingQueryException e) {
        boolean mayNeedResync =
            mishap == Mishap.EXPIRY || (pipeline.keepsState() && mishap != Mishap.KILL);
        if (!mayNeedResync
            || ExceptionUtils.findThrowable(e, ResyncRequiredException.class).isEmpty()) {
          throw new AssertionError(pipeline + " after " + mishap, e);
        }
        checkpoint += pipeline.keepsState() ? 1 : 0;
        run(pipeline, true);
      }
      // A total whose rows are all gone stays, at 0. Every amount is above that.
      assertThat(rowsOf(lake.spark.table(pipeline.table).where("amount != 0")))
          .as("%s after %s", pipeline, mishap)
          .isEqualTo(rowsOf(pipeline.recomputed(source, other, groups)));
    }
  }

  private void suffer(Mishap mishap, RandomPipeline pipeline) throws Exception {
    switch (mishap) {
      case KILL -> kill(pipeline);
      case KILL_AND_NEW_CHECKPOINT -> {
        kill(pipeline);
        checkpoint++;
      }
      case NEW_CHECKPOINT -> checkpoint++;
      case ROLLBACK -> {
        run(pipeline, false);
        int snapshots = lake.snapshots(pipeline.table).size();
        TestSpark.table(pipeline.table).rollbackTo(1 + random.nextInt(snapshots));
      }
      case EXPIRY -> Shop.keepOneSnapshot(source);
    }
  }

  private void kill(RandomPipeline pipeline) throws Exception {
    Kill kill = Kill.at(ChainTest.KILLS.get(random.nextInt(ChainTest.KILLS.size())));
    try (kill) {
      run(pipeline, false);
    } catch (StreamingQueryException e) {
      if (!kill.happened()) {
        throw e;
      }
    }
  }

  private void run(RandomPipeline pipeline, boolean resync) throws Exception {
    lake.writer(pipeline.stream(source, other, groups), "run-" + checkpoint)
        .outputMode(pipeline.keepsState() ? "update" : "append")
        .option("resync", resync)
        .trigger(Trigger.AvailableNow())
        .toTable(pipeline.table)
        .awaitTermination();
  }

  private String statement() {
    return switch (random.nextInt(6)) {
      case 0 -> "INSERT OVERWRITE " + source + " VALUES " + rows();
      case 1 -> "DELETE FROM " + source + " WHERE id % 3 = " + random.nextInt(3);
      case 2 -> "UPDATE %s SET slot = (id + %d) %% %d".formatted(source, ++shift, KEYS);
      case 3 -> "INSERT INTO " + other + " VALUES " + rows();
      default -> "INSERT INTO " + source + " VALUES " + rows();
    };
  }

  private String rows() {
    return random
        .ints(8, 0, KEYS)
        .distinct()
        .mapToObj(
            id ->
                "(%d, %d, %d, %d)"
                    .formatted(id, (id + shift) % KEYS, random.nextInt(3), 1 + random.nextInt(99)))
        .collect(Collectors.joining(", "));
  }

  private static List<String> rowsOf(Dataset<Row> query) {
    return query.collectAsList().stream().map(row -> row.mkString(" ")).sorted().toList();
  }
}
