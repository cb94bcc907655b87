package dev.spillway.bench.scan;

import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.data.Input;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Measurement.Role;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import dev.spillway.bench.scan.ScannedTable.Answer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Everyday queries, none of which may cost more CPU than with stock's scan. */
public final class Queries implements Workload {
  private static final List<Engine> USUAL = List.of(Engine.SPILLWAY, Engine.STOCK_V1);
  private static final int WARM_UPS = 3;
  private static final Input FLAT = Query.FLAT;
  private static final Input WIDE = Input.wide(400_000, 100);
  private static final Input WIDER = Input.wide(200_000, 200);
  private static final Input NESTED = Input.nested(1_310_720);
  private static final Input OTHER =
      Input.of(
          "decimals-and-variants",
          2_000_000,
          "id",
          "int(pmod(xxhash64(id), 10000)) AS code",
          "CAST(pmod(xxhash64(id, 1), 10000000) / 100 AS DECIMAL(38,10)) AS amount",
          "parse_json(concat('{\"user\":', id % 50000, ',\"page\":\"/p/', id % 977, '\"}')) AS event");

  private static final List<Query> QUERIES =
      List.of(
          Query.ALL,
          Query.NEEDLE,
          new Query("A sum of one column", FLAT, "SELECT sum(quantity) FROM $t"),
          new Query("A sum for each group", FLAT, "SELECT mode, sum(price) FROM $t GROUP BY mode"),
          new Query("One row by a sorted column", FLAT, "SELECT * FROM $t WHERE id = 777"),
          new Query(
              "A filter that keeps a third",
              FLAT,
              "SELECT sum(price), max(day) FROM $t WHERE status = 'open'"),
          new Query(
              "A filter that keeps nearly all",
              FLAT,
              "SELECT sum(price), max(day) FROM $t WHERE quantity > 10"),
          new Query("`LIKE`", FLAT, "SELECT id, price FROM $t WHERE note LIKE '%ABCDE%'"),
          new Query(
              "100 columns of 0.01% of the rows",
              WIDE, "SELECT * FROM $t WHERE c0 = 5 AND c1 < 100"),
          new Query(
              "The same, by a filter that is not pushed down",
              WIDE,
              "SELECT * FROM $t WHERE c0 + c1 = 13"),
          new Query("The same, of 200 columns", WIDER, "SELECT * FROM $t WHERE c0 + c1 = 13"),
          new Query(
              "Structs, arrays and maps of 0.01% of the rows",
              NESTED, "SELECT * FROM $t WHERE price < 10"),
          new Query(
              "Those, by a filter that is not pushed down",
              NESTED,
              "SELECT * FROM $t WHERE id % 10000 = 7"),
          new Query(
              "`size` of an array and a map",
              NESTED,
              "SELECT sum(size(items)), sum(size(counters)) FROM $t"),
          new Query("A sum of `DECIMAL(38,10)`", OTHER, "SELECT sum(amount) FROM $t"),
          new Query(
              "A `VARIANT` of 0.01% of the rows",
              OTHER, "SELECT id, event FROM $t WHERE code = 7"));

  @Override
  public String name() {
    return "queries";
  }

  @Override
  public Result run(Bench bench) throws Exception {
    List<Engine> engines =
        bench
            .options()
            .engines(USUAL, engine -> USUAL.contains(engine) || engine == Engine.PARQUET);
    Map<Input, ScannedTable> tables = new HashMap<>();
    List<Measurement> measured = new ArrayList<>();
    List<Limit> limits = new ArrayList<>();
    for (Query query : QUERIES) {
      System.out.println("  " + query.description());
      if (!tables.containsKey(query.input())) {
        tables.put(query.input(), ScannedTable.load(bench, query.input()));
      }
      Map<Engine, Measurement> costs = measure(tables.get(query.input()), query, engines);
      measured.addAll(costs.values());
      Measurement ours = costs.get(Engine.SPILLWAY);
      Measurement stock = costs.get(Engine.STOCK_V1);
      if (ours != null && stock != null) {
        limits.add(new Limit(query.description(), stock.median() / ours.median(), 1, false));
      }
    }
    return bench.result(
        this, "The tasks' CPU seconds, and stock's over Spillway's", measured, limits);
  }

  private static Map<Engine, Measurement> measure(
      ScannedTable table, Query query, List<Engine> engines) throws Exception {
    Answer expected = table.run(Engine.STOCK_V1, query);
    Map<Engine, Tally> tallies = new EnumMap<>(Engine.class);
    for (Engine engine : engines) {
      String label = query.description() + ": " + ScannedTable.labelOf(engine);
      tallies.put(engine, new Tally(label, Role.OTHER));
    }
    for (int run = -WARM_UPS; run < table.bench().options().runs(); run++) {
      for (var entry : tallies.entrySet()) {
        Engine engine = entry.getKey();
        var cost =
            table.bench().meter().taskCpu(() -> table.run(engine, query).require(engine, expected));
        if (run >= 0) {
          entry.getValue().add(cost);
        }
      }
    }
    Map<Engine, Measurement> costs = new EnumMap<>(Engine.class);
    tallies.forEach((engine, tally) -> costs.put(engine, tally.toMeasurement(DataFiles.NONE)));
    return costs;
  }
}
