package dev.spillway.tests.cluster.jobs;

import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Brings a target up to date, checks it and changes the source, round after round. Its arguments
 * are the source, the target, the {@link Work}, a checkpoint and the number of rounds.
 */
public final class RebuildJob {
  /** Printed once a round's check has passed, just before the next catching up. */
  public static final String ROUND_DONE = "The target was right, and is behind again";

  /** How the target follows its source. */
  public enum Work {
    REFRESH("SELECT k %% 7 AS g, sum(v) AS total, max(v) AS most FROM %s GROUP BY 1"),
    RESYNC("SELECT k %% 7 AS g, sum(v) AS total FROM %s GROUP BY 1");

    private final String query;

    Work(String query) {
      this.query = query;
    }

    public String queryOf(String source) {
      return query.formatted(source);
    }
  }

  private RebuildJob() {}

  public static void main(String[] args) throws Exception {
    String source = args[0];
    String target = args[1];
    Work work = Work.valueOf(args[2]);
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      for (int round = 1; ; round++) {
        if (work == Work.REFRESH) {
          spark.sql("REFRESH MATERIALIZED VIEW " + target);
        } else {
          resync(spark, source, target, args[3]);
        }
        Jobs.require(
            rowsOf(spark, "TABLE " + target).equals(rowsOf(spark, work.queryOf(source))),
            "The target differs from its query.");
        if (round == Integer.parseInt(args[4])) {
          return;
        }
        spark.sql(
            "INSERT INTO %s SELECT id, floor(rand() * 1000) FROM range(0, 40, 1, 1) WHERE rand() < 0.5"
                .formatted(source));
        if (work == Work.RESYNC) {
          // The target's version expires, so only a rebuild can go on.
          spark.sql("INSERT INTO " + source + " VALUES (0, 0)");
          spark.sql(
              "CALL sys.expire_snapshots(table => '%s', retain_min => 1, retain_max => 1)"
                  .formatted(source));
        }
        System.out.println(ROUND_DONE);
      }
    }
  }

  private static void resync(SparkSession spark, String source, String target, String checkpoint)
      throws Exception {
    spark
        .readStream()
        .option("readChangeFeed", true)
        .table(source)
        .selectExpr("k % 7 AS g", "v AS total")
        .writeStream()
        .format("paimon")
        .option("checkpointLocation", checkpoint)
        .option("resync", true)
        .trigger(Trigger.AvailableNow())
        .start(Jobs.pathOf(spark, target))
        .awaitTermination();
  }

  private static Set<Row> rowsOf(SparkSession spark, String query) {
    return Set.copyOf(spark.sql(query).collectAsList());
  }
}
