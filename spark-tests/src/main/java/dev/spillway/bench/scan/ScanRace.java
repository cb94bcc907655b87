package dev.spillway.bench.scan;

import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import dev.spillway.bench.scan.ScannedTable.Answer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One query under Spillway, stock Paimon, and other readers of the same files. */
public record ScanRace(String name, Query query, double requiredRatio) implements Workload {
  private static final List<Engine> ENGINES =
      List.of(Engine.SPILLWAY, Engine.STOCK_V1, Engine.PARQUET, Engine.DUCKDB);
  // A query is so short that the JIT compiler needs several.
  private static final int WARM_UPS = 5;

  @Override
  public Result run(Bench bench) throws Exception {
    ScannedTable table = ScannedTable.load(bench, query.input());
    Answer expected = table.run(Engine.STOCK_V1, query);
    Map<Engine, Tally> tallies = new EnumMap<>(Engine.class);
    for (Engine engine : bench.options().engines(ENGINES, ENGINES::contains)) {
      for (int i = 0; i < WARM_UPS; i++) {
        table.run(engine, query);
      }
      tallies.put(engine, new Tally(ScannedTable.labelOf(engine), Tally.roleOf(engine)));
    }
    for (int run = 0; run < bench.options().runs(); run++) {
      for (var entry : tallies.entrySet()) {
        Engine engine = entry.getKey();
        entry
            .getValue()
            .add(bench.meter().measure(() -> table.run(engine, query).require(engine, expected)));
      }
    }
    Map<Engine, Measurement> measured = new EnumMap<>(Engine.class);
    tallies.forEach((engine, tally) -> measured.put(engine, tally.toMeasurement(DataFiles.NONE)));
    List<Measurement> rows = List.copyOf(measured.values());
    List<Limit> limits = new ArrayList<>(Limit.speedUp(rows, requiredRatio));
    Measurement ours = measured.get(Engine.SPILLWAY);
    Measurement sparks = measured.get(Engine.PARQUET);
    if (ours != null && sparks != null) {
      limits.add(
          Limit.atMost(
              "Time over that of Spark's Parquet reader", ours.median() / sparks.median(), 1));
    }
    String description =
        query.description() + ", over " + query.input().scaled(bench.options().scale());
    return bench.result(this, description, rows, limits);
  }
}
