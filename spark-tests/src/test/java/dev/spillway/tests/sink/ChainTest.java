package dev.spillway.tests.sink;

import static dev.spillway.tests.probes.FaultyFileSystem.Operation.AFTER_RENAME;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.CLOSE;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.RENAME;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.sink.Kill.Point;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random statements on a source flow into a replica with another key and layout, and from there
 * into totals, while the streams are killed. Both must equal a query of the source.
 */
class ChainTest {
  private static final int ROUNDS = 3;
  private static final int KEYS = 30;
  private static final List<String> REPLICAS =
      List.of(
          "bucket=-1",
          "bucket=3; num-sorted-run.compaction-trigger=2",
          "bucket=2; file.format=avro",
          "bucket=2; deletion-vectors.enabled=true");
  static final List<Point> KILLS =
      List.of(
          new Point(CLOSE, "/bucket-"),
          new Point(RENAME, ".pending"),
          new Point(RENAME, Kill.SNAPSHOT),
          new Point(AFTER_RENAME, Kill.SNAPSHOT),
          new Point(RENAME, ".committed"),
          new Point(RENAME, "/commits/"));

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("spillway.seeds", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void eachTableEqualsARecomputation(int seed, @TempDir Path directory) throws Exception {
    var random = new Random(seed);
    var lake = new Lake(directory);
    String layout = REPLICAS.get(seed % REPLICAS.size());
    // Strict mode proves that the columnar writer ran.
    lake.spark.conf().set("spark.spillway.write.strict", !layout.contains("avro"));
    String source =
        lake.create(
            "(id INT, region INT, amount BIGINT)",
            "primary-key=id; bucket=2; changelog-producer=on-read");
    String replica =
        lake.create(
            "(region INT, id INT, amount BIGINT) PARTITIONED BY (region)",
            "primary-key=region,id; " + layout);
    String totals =
        lake.create(
            "(region INT, amount BIGINT, orders INT)",
            "primary-key=region; bucket=2; merge-engine=aggregation; num-sorted-run.compaction-trigger=2"
                + "; fields.default-aggregate-function=sum");
    String spelling =
        (seed + seed / REPLICAS.size()) % 2 == 0 ? "readChangeFeed" : "read.changelog";
    Dataset<Row> first = lake.spark.readStream().option(spelling, true).table(source);
    Dataset<Row> second =
        lake.changesOf(replica).selectExpr("region", "amount", "1 AS orders", "_change_type");

    int kills = 0;
    lake.sql("INSERT INTO " + source + " VALUES " + rows(random));
    for (int round = 0; round < ROUNDS; round++) {
      for (int i = random.nextInt(3); i >= 0; i--) {
        lake.sql(statement(random, source));
      }
      kills += killedOnce(lake, first, replica, random) + killedOnce(lake, second, totals, random);
      if (random.nextBoolean() || round == ROUNDS - 1) {
        lake.pipe(first, replica);
        lake.pipe(second, totals);
        assertThat(lake.rows(replica))
            .isEqualTo(lake.query("SELECT region, id, amount FROM " + source));
        assertThat(lake.query("SELECT * FROM " + totals + " WHERE orders != 0 OR amount != 0"))
            .isEqualTo(
                lake.query("SELECT region, sum(amount), count(*) FROM " + source + " GROUP BY 1"));
      }
    }
    assertThat(kills).isPositive();
  }

  private static int killedOnce(Lake lake, Dataset<Row> stream, String table, Random random)
      throws Exception {
    Kill kill = Kill.at(KILLS.get(random.nextInt(KILLS.size())));
    try (kill) {
      lake.pipe(stream, table);
    } catch (StreamingQueryException e) {
      if (!kill.happened()) {
        throw e;
      }
    }
    return kill.happened() ? 1 : 0;
  }

  private static String statement(Random random, String table) {
    int residue = random.nextInt(3);
    return switch (random.nextInt(6)) {
      case 0 -> "INSERT OVERWRITE " + table + " VALUES " + rows(random);
      case 1 -> "DELETE FROM " + table + " WHERE id % 3 = " + residue;
      case 2 -> "UPDATE " + table + " SET region = (region + 1) % 3 WHERE amount % 3 = " + residue;
      default -> "INSERT INTO " + table + " VALUES " + rows(random);
    };
  }

  private static String rows(Random random) {
    return random
        .ints(15, 0, KEYS)
        .distinct()
        .mapToObj(id -> "(%d, %d, %d)".formatted(id, random.nextInt(3), random.nextInt(100)))
        .collect(Collectors.joining(", "));
  }
}
