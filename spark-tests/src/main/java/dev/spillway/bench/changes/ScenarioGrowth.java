package dev.spillway.bench.changes;

import dev.spillway.bench.changes.Scenario.Trial;
import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.report.ResultStore;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import dev.spillway.bench.write.SmallHeap;
import java.nio.file.Path;
import java.util.List;

/** Spillway alone, at a tenth of a scenario's size and at the whole, on a 1 GiB heap. */
public record ScenarioGrowth(String name, String description, Scenario scenario)
    implements Workload {
  private static final long SMALL_HEAP = 1L << 30;

  @Override
  public Result run(Bench bench) throws Exception {
    if (Runtime.getRuntime().maxMemory() > SMALL_HEAP) {
      return runInSmallHeap(bench);
    }
    Trial tenth = scenario.prepare(bench, Engine.SPILLWAY, bench.options().scale() / 10);
    Trial whole = scenario.prepare(bench, Engine.SPILLWAY, bench.options().scale());
    // A discarded run, or the tenth would pay for the JIT compiler and flatter the ratio.
    whole.run(bench);
    Measurement small = measure(bench, "A tenth", tenth);
    Measurement large = measure(bench, "The whole", whole);
    return bench.result(
        this,
        "Spillway alone, on a 1 GiB heap: " + description,
        List.of(small, large),
        List.of(Limit.atMost("Time, large over small", large.median() / small.median(), 12)));
  }

  private static Measurement measure(Bench bench, String label, Trial trial) throws Exception {
    var tally = new Tally(label, Measurement.Role.OTHER);
    for (int run = 0; run < bench.options().runs(); run++) {
      tally.add(trial.run(bench).sample());
    }
    return tally.toMeasurement(DataFiles.NONE);
  }

  private Result runInSmallHeap(Bench bench) throws Exception {
    Path out = bench.newTablePath();
    List<String> command =
        SmallHeap.command(
            bench,
            // Or the meter would take the heap's growth for memory outside it.
            "-Xms1g",
            "-XX:+AlwaysPreTouch",
            "dev.spillway.bench.Benchmark",
            name,
            "--out=" + out,
            "--runs=" + bench.options().runs(),
            "--scale=" + bench.options().scale());
    Checksum.require(
        "The exit status", 0, new ProcessBuilder(command).inheritIO().start().waitFor());
    return new ResultStore(out).load(List.of(name)).get(0);
  }
}
