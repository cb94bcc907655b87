package dev.spillway.bench.write;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Engines take turns at one insert. */
public record WriteRace(String name, Insert insert, List<Engine> peers, double requiredRatio)
    implements Workload {

  /** An insert this small takes a fraction of a second, and needs many runs for a median. */
  private static final long TINY_ROWS = 100;

  private static final int TINY_REPEATS = 10;

  @Override
  public Result run(Bench bench) throws Exception {
    List<Engine> usual =
        new ArrayList<>(List.of(Engine.SPILLWAY, Engine.STOCK_V1, Engine.STOCK_V2));
    usual.addAll(peers);
    List<Engine> engines = bench.options().engines(usual, this::canRun);
    Insert timed = insert.scaled(bench.options().scale());
    boolean tiny = timed.input().rows() <= TINY_ROWS;
    int repeats = tiny ? TINY_REPEATS : 1;

    for (Engine engine : engines) {
      System.out.println("   warming up " + engine.label());
      for (int i = 0; i < repeats; i++) {
        new Target(bench, engine, insert.scaled(bench.options().warmUpScale())).write();
      }
    }
    Map<Engine, Tally> tallies = new EnumMap<>(Engine.class);
    Map<Engine, Target> lastTargets = new EnumMap<>(Engine.class);
    for (int run = 0; run < bench.options().runs() * repeats; run++) {
      for (Engine engine : engines) {
        var target = new Target(bench, engine, timed);
        tallies
            .computeIfAbsent(engine, Tally::new)
            .add(tiny ? bench.meter().time(target::write) : bench.meter().measure(target::write));
        Target previous = lastTargets.put(engine, target);
        if (previous != null) {
          bench.drop(previous.path());
        }
      }
    }
    check(bench, timed, lastTargets);

    List<Measurement> measured = new ArrayList<>();
    for (var entry : lastTargets.entrySet()) {
      var tally = tallies.computeIfAbsent(entry.getKey(), Tally::new);
      measured.add(tally.toMeasurement(entry.getValue().files()));
    }
    List<Limit> limits = new ArrayList<>(Limit.speedUp(measured, requiredRatio));
    limits.addAll(Limit.fileSize(measured));
    return bench.result(this, timed.toString(), measured, limits);
  }

  private boolean canRun(Engine engine) {
    return engine != Engine.NO_CHANGELOG
        && (engine.writesPaimon() || !insert.properties().containsKey("primary-key"));
  }

  /** Spillway and one stock writer must give back every value; the others, the number of rows. */
  private static void check(Bench bench, Insert timed, Map<Engine, Target> targets)
      throws IOException {
    if (targets.isEmpty()) {
      return;
    }
    System.out.println("   checking");
    Checksum input = Checksum.of(timed.input().read(bench, Engine.SCAN));
    Engine oracle = targets.containsKey(Engine.STOCK_V2) ? Engine.STOCK_V2 : Engine.STOCK_V1;
    for (var entry : targets.entrySet()) {
      Engine engine = entry.getKey();
      if (engine == Engine.SPILLWAY || engine == oracle) {
        entry.getValue().checkAgainst(input);
      } else {
        Checksum.require(engine.label() + "'s rows", input.rows(), entry.getValue().read().count());
      }
      if (engine == Engine.COMET) {
        DataFiles files = entry.getValue().files();
        Checksum.require("Files of Comet's own writer", files.count(), files.countFromComet());
      }
    }
  }
}
