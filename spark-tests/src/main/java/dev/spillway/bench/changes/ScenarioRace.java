package dev.spillway.bench.changes;

import dev.spillway.bench.changes.Scenario.Trial;
import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A scenario under Spillway and under stock Paimon, which must end with the same rows. */
public record ScenarioRace(String name, String description, Scenario scenario, double requiredRatio)
    implements Workload {
  private static final List<Engine> ENGINES =
      List.of(Engine.SPILLWAY, Engine.STOCK_V1, Engine.STOCK_V2);

  @Override
  public Result run(Bench bench) throws Exception {
    Map<Trial, Tally> tallies = new LinkedHashMap<>();
    for (Engine engine : bench.options().engines(ENGINES, ENGINES::contains)) {
      System.out.println("   warming up " + engine.label());
      Trial trial = scenario.prepare(bench, engine, bench.options().scale());
      double warmUp = bench.options().warmUpScale();
      (warmUp == bench.options().scale() ? trial : scenario.prepare(bench, engine, warmUp))
          .run(bench);
      tallies.put(trial, new Tally(engine));
    }
    List<Measurement> measured = new ArrayList<>();
    List<Checksum> results = new ArrayList<>();
    Map<Measurement, Double> bytesPerRecord = new HashMap<>();
    for (int run = 1; run <= bench.options().runs(); run++) {
      for (var entry : tallies.entrySet()) {
        Trial.Outcome outcome = entry.getKey().run(bench);
        entry.getValue().add(outcome.sample());
        results.add(outcome.rows());
        Checksum.require(
            entry.getKey().engine().label() + "'s rows", results.get(0), outcome.rows());
        if (run == bench.options().runs()) {
          Measurement measurement = entry.getValue().toMeasurement(outcome.written());
          measured.add(measurement);
          bytesPerRecord.put(measurement, outcome.bytesPerRecord());
        }
      }
    }
    List<Limit> limits = new ArrayList<>(Limit.speedUp(measured, requiredRatio));
    if (measured.stream().allMatch(row -> row.files() > 0)) {
      // Files of other sizes can make Paimon choose other compactions, and so other records.
      limits.addAll(
          Limit.fileSize(
              measured,
              "Bytes for each record",
              row -> bytesPerRecord.getOrDefault(row, Double.NaN)));
    }
    return bench.result(this, description, measured, limits);
  }
}
