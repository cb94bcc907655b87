package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.HashIndexes;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables with a primary key and no bucket count, as Paimon's quick start makes them. */
class DynamicBucketWriteTest {
  private static final String TABLE = "(k BIGINT, v BIGINT) TBLPROPERTIES ('primary-key'='k'";
  private static final AtomicInteger SABOTAGED = new AtomicInteger();
  private static final AtomicInteger ROWS_READ = new AtomicInteger();

  @Test
  void theQuickStartTableIsColumnarByEveryWayIn() {
    Twins twins = Twins.create(TABLE + ")");
    twins.sql("INSERT INTO $t VALUES (1, 1), (2, 1), (1, 2)").assertSameAndColumnar();
    twins.sql("INSERT INTO $t SELECT id, 3 FROM range(2, 100)").assertSameAndColumnar();
    twins
        .write(
            (session, table) ->
                session
                    .sql("SELECT id k, 4L v FROM range(50, 150)")
                    .write()
                    .format("paimon")
                    .mode("append")
                    .save(TestSpark.table(table).location().toString()))
        .assertSameAndColumnar();
    twins.sql("INSERT OVERWRITE $t SELECT id, 5 FROM range(140, 160)").assertSameAndColumnar();
    assertThat(HashIndexes.sizes(twins.spillwayTable()).values().stream().reduce(Long::sum))
        .contains(20L);
    twins.sql("REPLACE TABLE $t TBLPROPERTIES ('primary-key'='k') AS SELECT id k FROM range(9)");
    twins.assertSameAndColumnar().assertSameHistory();
  }

  @Test
  void stockAndSpillwayTakeTurnsAtAnyParallelism() {
    Twins twins =
        Twins.create(
            "(k STRING, p INT, v INT) PARTITIONED BY (p) TBLPROPERTIES ('primary-key'='k,p',"
                + " 'dynamic-bucket.target-row-num'='40')");
    String rows = " $t SELECT concat('key ', id DIV 2), id %% %d, %d FROM range(%d)";
    for (int round = 0; round < 4; round++) {
      twins.set("spark.sql.shuffle.partitions", List.of("3", "2", "7", "1").get(round));
      twins.set("spark.sql.adaptive.enabled", String.valueOf(round != 0));
      twins.set("spark.spillway.write.enabled", String.valueOf(round != 1));
      twins.sql("INSERT INTO" + rows.formatted(2, round, 100 + 100 * round)).assertSame();
    }
    twins.set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    twins.sql("INSERT OVERWRITE $t SELECT concat('key ', id), 0, 8 FROM range(190, 210)");
    twins.assertSameAndColumnar();
    twins.sql("INSERT INTO" + rows.formatted(2, 9, 500)).assertSameAndColumnar();
  }

  @Test
  void smallInputOpensFewBucketsUnderSparksDefaults() {
    Twins twins = Twins.create(TABLE + ")").set("spark.sql.shuffle.partitions", "200");
    for (int round = 1; round <= 2; round++) {
      twins
          .spillwaySession()
          .sql(
              "INSERT INTO %s SELECT id, 0 FROM range(%d)"
                  .formatted(twins.spillwayName(), 2000 * round));
    }
    assertThat(HashIndexes.sizes(twins.spillwayTable())).isEqualTo(Map.of(0, 4000L));
  }

  @Test
  void aStatefulStreamOpensFewBucketsToo(@TempDir Path directory) throws Exception {
    Twins twins = Twins.create(TABLE + ")").set("spark.sql.shuffle.partitions", "8");
    SparkSession session = twins.spillwaySession();
    String source = Files.createDirectory(directory.resolve("source")).toString();
    StreamingQuery stream =
        session
            .readStream()
            .schema("id BIGINT")
            .parquet(source)
            .selectExpr("id k", "1L v")
            .dropDuplicates("k")
            .writeStream()
            .format("paimon")
            .option("checkpointLocation", directory.resolve("checkpoint").toString())
            .start(twins.spillwayTable().location().toString());
    try {
      for (int keys : List.of(100, 200)) {
        session.range(0, keys, 1, 1).write().mode("append").parquet(source);
        stream.processAllAvailable();
      }
    } finally {
      stream.stop();
    }
    twins.stockSession().sql("INSERT INTO " + twins.stockName() + " SELECT id, 1 FROM range(200)");
    twins.assertSameAndColumnar();
    assertThat(HashIndexes.sizes(twins.spillwayTable())).isEqualTo(Map.of(0, 200L));
  }

  /** The write buffer has room for 8,192 hashes. */
  @ParameterizedTest
  @ValueSource(ints = {3000, 9000})
  void aLostShuffleAndARetriedTaskPutNoKeyInTwoBuckets(int keys) {
    Twins twins =
        Twins.create(
            TABLE + ", 'dynamic-bucket.target-row-num'='2500', 'write-buffer-size'='256kb')");
    twins.sql("INSERT INTO $t SELECT id, 0 FROM range(%d)".formatted(keys));
    String insert =
        "INSERT INTO $t SELECT probe(id DIV 2), 1 FROM range(%d, %d, 1, 3)"
            .formatted(2 * keys - 2000, 2 * keys + 6000);
    UDF1<Long, Long> identity = key -> key;
    UDF1<Long, Long> probe = key -> sabotage(key, keys + 2999);
    twins.stockSession().udf().register("probe", identity, DataTypes.LongType);
    twins.spillwaySession().udf().register("probe", probe, DataTypes.LongType);
    String plan =
        WritePlans.explain(twins.spillwaySession(), insert.replace("$t", twins.spillwayName()));
    assertThat(plan.lines().filter(line -> line.contains("Exchange"))).hasSize(keys < 8192 ? 1 : 2);
    SABOTAGED.set(0);
    ROWS_READ.set(0);

    twins.sql(insert).assertSameAndColumnar();

    assertThat(SABOTAGED).hasValueGreaterThan(1);
    assertThat(ROWS_READ)
        .as("more than all rows and the failed third of them")
        .hasValueGreaterThan(8000 + 2667);
  }

  /** The last map task fails once, and then deletes the shuffle files of the others. */
  private static long sabotage(long key, long lastKey) throws IOException {
    ROWS_READ.incrementAndGet();
    if (key == lastKey && SABOTAGED.incrementAndGet() == 1) {
      throw new IOException("The first attempt fails");
    } else if (key == lastKey && SABOTAGED.get() == 2) {
      try (Stream<Path> all = Files.walk(TestSpark.localDir())) {
        all.filter(file -> file.getFileName().toString().matches("shuffle_.*\\.data"))
            .forEach(file -> file.toFile().delete());
      }
    }
    return key;
  }
}
