package dev.spillway.bench.views;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.report.ResultStore;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import dev.spillway.bench.write.SmallHeap;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The refreshes after a recent change of one size, at a tenth of the facts and at all of them. */
public final class RefreshGrowth implements Workload {
  private static final long SMALL_HEAP = 1L << 30;

  @Override
  public String name() {
    return "growth-views";
  }

  @Override
  public Result run(Bench bench) throws Exception {
    if (Runtime.getRuntime().maxMemory() > SMALL_HEAP) {
      return runInSmallHeap(bench);
    }
    // The large one comes first, so that the compiler's progress does not flatter the ratio.
    List<Measurement> large = measure(bench, 1);
    List<Measurement> small = measure(bench, 10);
    List<Limit> limits =
        IntStream.range(0, large.size())
            .mapToObj(
                i ->
                    Limit.atMost(
                        Sales.VIEWS.get(i).label() + ": time, large over small",
                        large.get(i).median() / small.get(i).median(),
                        2))
            .toList();
    return bench.result(
        this,
        "Spillway alone, on a 1 GiB heap: refreshes after as many updates in the last two of 24 partitions",
        Stream.concat(small.stream(), large.stream()).toList(),
        limits);
  }

  private static List<Measurement> measure(Bench bench, int shrink) throws Exception {
    long facts = (long) (Sales.FACTS * bench.options().scale() / shrink);
    var sales = new Sales(bench, facts);
    sales.refreshIncrementally();
    RefreshRace.warmUp(sales);
    List<Tally> tallies =
        Sales.VIEWS.stream()
            .map(
                view ->
                    new Tally(
                        String.format(Locale.ROOT, "%s, %,d facts", view.label(), facts),
                        Measurement.Role.OTHER))
            .toList();
    for (int run = 0; run < bench.options().runs(); run++) {
      sales.change(Change.RECENT.months, Change.RECENT.share * shrink);
      for (int i = 0; i < tallies.size(); i++) {
        Sales.View view = Sales.VIEWS.get(i);
        tallies.get(i).add(bench.meter().time(() -> sales.refresh(view, "")));
      }
    }
    for (Sales.View view : Sales.VIEWS) {
      Checksum refreshed = sales.checksum(view);
      sales.refresh(view, " FULL");
      Checksum.require(view.label(), sales.checksum(view), refreshed);
    }
    sales.drop();
    return tallies.stream().map(tally -> tally.toMeasurement(DataFiles.NONE)).toList();
  }

  private Result runInSmallHeap(Bench bench) throws Exception {
    Path out = bench.newTablePath();
    List<String> command =
        SmallHeap.command(
            bench,
            "dev.spillway.bench.Benchmark",
            name(),
            "--out=" + out,
            "--runs=" + bench.options().runs(),
            "--scale=" + bench.options().scale());
    Checksum.require(
        "The exit status", 0, new ProcessBuilder(command).inheritIO().start().waitFor());
    return new ResultStore(out).load(List.of(name())).get(0);
  }
}
