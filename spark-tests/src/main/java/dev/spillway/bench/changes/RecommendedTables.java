package dev.spillway.bench.changes;

import static org.apache.spark.sql.functions.col;

import dev.spillway.bench.changes.Scenario.Trial;
import dev.spillway.bench.data.Input;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.write.Insert;
import dev.spillway.bench.write.Target;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Scenarios on the kinds of table that Paimon's own guide recommends. */
public final class RecommendedTables {
  private static final int LOOKUP_UPSERTS = 4;
  private static final String COMPACT = "CALL paimon.sys.compact(table => 'default.%s'%s)";

  private RecommendedTables() {}

  public static Trial lookupUpserts(Bench bench, Engine engine, double scale) throws Exception {
    Map<String, String> options = Scenarios.keyed("changelog-producer", "lookup");
    return Scenarios.upserts(bench, engine, Scenarios.data(scale), options, LOOKUP_UPSERTS);
  }

  public static Trial compactPartial(Bench bench, Engine engine, double scale) throws Exception {
    return compactTwoRecords(bench, engine, scale, Map.of("merge-engine", "partial-update"));
  }

  public static Trial compactSums(Bench bench, Engine engine, double scale) throws Exception {
    return compactTwoRecords(
        bench,
        engine,
        scale,
        Map.of(
            "merge-engine", "aggregation",
            "fields.quantity.aggregate-function", "sum",
            "fields.price.aggregate-function", "sum",
            "fields.created.aggregate-function", "max"));
  }

  /** A load into three partitions that the key omits, and an upsert that moves 5% of the keys. */
  public static Trial crossPartition(Bench bench, Engine engine, double scale) throws Exception {
    Input base = Input.flat(1_000_000, 3).scaled(scale);
    Insert insert = Insert.of(base).partitionedBy("p").with("primary-key", "id");
    Dataset<Row> rows = base.read(bench, engine);
    Dataset<Row> moved =
        rows.where("pmod(xxhash64(id), 20) = 0").withColumn("p", col("p").plus(1).mod(3));
    return Scenarios.writing(
        engine,
        new Target(bench, Engine.SPILLWAY, insert).path(),
        copy -> {
          UpsertedTable.apply(engine, rows, copy);
          UpsertedTable.apply(engine, moved, copy);
        });
  }

  public static Trial sortCompact(Bench bench, Engine engine, double scale) throws Exception {
    Path table = Scenarios.load(bench, Scenarios.data(scale), Map.of(), 0);
    return compacting(
        bench, engine, table, ", order_strategy => 'zorder', order_by => 'customer,quantity'");
  }

  private static Trial compactTwoRecords(
      Bench bench, Engine engine, double scale, Map<String, String> merging) throws Exception {
    Map<String, String> options = new HashMap<>(Scenarios.keyed("write-only", "true"));
    options.putAll(merging);
    UpsertedTable data = Scenarios.data(scale);
    Path table = Scenarios.load(bench, data, options, 0);
    UpsertedTable.apply(Engine.SPILLWAY, data.base().read(bench, Engine.SPILLWAY), table);
    return compacting(bench, engine, table, "");
  }

  private static Trial compacting(Bench bench, Engine engine, Path table, String arguments) {
    return Scenarios.writing(
        engine,
        table,
        copy -> bench.spark(engine).sql(COMPACT.formatted(copy.getFileName(), arguments)));
  }
}
