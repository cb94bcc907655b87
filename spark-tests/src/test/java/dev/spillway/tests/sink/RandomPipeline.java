package dev.spillway.tests.sink;

import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.spillway.tests.TestSpark;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A random query and a target for it. Each step keeps the columns id, grp and amount, with one row
 * for each id, and runs on a table's changes as on the table.
 */
final class RandomPipeline {
  private static final List<String> LAYOUTS =
      List.of(
          "bucket=-1",
          "bucket=2",
          "bucket=1; file.format=avro",
          "bucket=2; deletion-vectors.enabled=true");

  enum Step {
    FILTER,
    PROJECT,
    EXPLODE,
    UNION_OF_HALVES,
    JOIN,
    LEFT_JOIN,
    SHUFFLE,
    OBSERVE,
    UNION_OF_TABLES,
    DEDUPLICATE,
    JOIN_OF_FEEDS
  }

  enum Target {
    REPLICA,
    SUMS,
    /** A replica whose rows move between partitions that its key lacks. */
    ACROSS_PARTITIONS,
    PARTIAL_UPDATE,
    /** The query adds up signed amounts, in update mode. */
    TOTALS,
    /** The same without the signs. */
    BLIND_TOTALS
  }

  final Target target;
  final String table;
  private final Lake lake;
  private final List<Step> steps = new ArrayList<>();
  private final String spelling;
  private final List<String> helpers;
  private final boolean movesKeys;
  private final boolean paced;
  private final int residue;

  RandomPipeline(Lake lake, Random random, Target target) {
    this.lake = lake;
    this.target = target;
    for (int i = random.nextInt(4); i > 0; i--) {
      Step step = Step.values()[random.nextInt(Step.values().length)];
      if (!steps.contains(step)) {
        steps.add(step);
      }
    }
    boolean feed = random.nextBoolean();
    spelling = feed ? "readChangeFeed" : "read.changelog";
    List<String> all = feed ? List.of("_change_type", "_commit_version") : List.of("rowkind");
    int least = target == Target.TOTALS ? 1 : 0;
    helpers = all.subList(0, random.nextInt(least, all.size() + 1));
    movesKeys = random.nextBoolean();
    paced = random.nextInt(4) == 0;
    residue = random.nextInt(3);
    String layout = LAYOUTS.get(random.nextInt(LAYOUTS.size()));
    table =
        switch (target) {
          case REPLICA ->
              lake.create("(id BIGINT, grp INT, amount BIGINT)", "primary-key=id; " + layout);
          case ACROSS_PARTITIONS ->
              lake.create("(id BIGINT, grp INT, amount BIGINT)", "primary-key=id; partition=grp");
          case PARTIAL_UPDATE ->
              lake.create(
                  "(id BIGINT, grp INT, amount BIGINT)",
                  "primary-key=id; merge-engine=partial-update; partial-update.remove-record-on-delete=true; "
                      + layout);
          case SUMS ->
              lake.create(
                  "(grp INT, amount BIGINT)",
                  "primary-key=grp; merge-engine=aggregation; fields.amount.aggregate-function=sum; "
                      + layout);
          case TOTALS, BLIND_TOTALS ->
              lake.create("(grp INT, amount BIGINT)", "primary-key=grp; " + layout);
        };
  }

  /** Whether all of it is on the allow-list. */
  boolean mustRun() {
    return target != Target.BLIND_TOTALS
        && !steps.contains(Step.DEDUPLICATE)
        && !steps.contains(Step.JOIN_OF_FEEDS)
        && (target == Target.SUMS
            || target == Target.TOTALS
            || !steps.contains(Step.UNION_OF_TABLES));
  }

  boolean keepsState() {
    return target == Target.TOTALS || target == Target.BLIND_TOTALS;
  }

  Dataset<Row> stream(String source, String other, String groups) {
    Function<String, Dataset<Row>> read =
        name ->
            lake.spark
                .readStream()
                .option(spelling, true)
                .option("maxRowsPerTrigger", paced ? 10 : 1_000)
                .table(name);
    Dataset<Row> rows = query(read, helpers, source, other, groups);
    String signed = "if(%s IN ('delete', 'update_preimage', '-D', '-U'), -amount, amount)";
    return switch (target) {
      case REPLICA, ACROSS_PARTITIONS, PARTIAL_UPDATE -> rows;
      case SUMS -> rows.drop("id");
      case TOTALS -> rows.groupBy("grp").agg(expr("sum(" + signed.formatted(helpers.get(0)) + ")"));
      case BLIND_TOTALS -> rows.groupBy("grp").sum("amount");
    };
  }

  Dataset<Row> recomputed(String source, String other, String groups) {
    Dataset<Row> rows = query(lake.spark::table, List.of(), source, other, groups);
    return target == Target.SUMS || keepsState() ? rows.groupBy("grp").sum("amount") : rows;
  }

  private Dataset<Row> query(
      Function<String, Dataset<Row>> read,
      List<String> kept,
      String source,
      String other,
      String groups) {
    Dataset<Row> rows =
        select(read.apply(source), kept, movesKeys ? "slot" : "id", "grp", "amount");
    for (Step step : steps) {
      rows =
          switch (step) {
            case FILTER -> rows.where("amount % 3 != " + residue);
            case PROJECT -> select(rows, kept, "id", "(grp + 1) % 3", "amount * 2 + 1");
            case EXPLODE ->
                select(
                    rows.withColumn("n", expr("explode(sequence(0, int(amount % 2)))")),
                    kept,
                    "id * 2 + n",
                    "grp",
                    "amount");
            case UNION_OF_HALVES -> rows.where("amount < 50").union(rows.where("amount >= 50"));
            case JOIN ->
                select(rows.join(lake.spark.table(groups), "grp"), kept, "id", "parent", "amount");
            case LEFT_JOIN ->
                select(
                    rows.join(lake.spark.table(groups), "grp", "left"),
                    kept,
                    "id",
                    "coalesce(parent, 2)",
                    "amount");
            case SHUFFLE -> rows.repartition(2, expr("amount"));
            case OBSERVE -> rows.observe("seen", count(lit(1)));
            case UNION_OF_TABLES ->
                rows.union(select(read.apply(other), kept, "id", "grp", "amount"));
            case DEDUPLICATE -> rows.dropDuplicates("id");
            case JOIN_OF_FEEDS -> rows.join(read.apply(other).select("id"), "id");
          };
    }
    return rows;
  }

  private static Dataset<Row> select(
      Dataset<Row> rows, List<String> kept, String id, String group, String amount) {
    Stream<String> values = Stream.of(id + " AS id", group + " AS grp", amount + " AS amount");
    return rows.selectExpr(Stream.concat(values, kept.stream()).toArray(String[]::new));
  }

  @Override
  public String toString() {
    return "%s of %s with %s into %s %s"
        .formatted(steps, spelling, helpers, target, TestSpark.table(table).options());
  }
}
