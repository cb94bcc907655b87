package dev.spillway.bench.views;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/** After one kind of change, each view's refresh under {@code auto}, and then a full one. */
public record RefreshRace(String name, Change change, double speedUp) implements Workload {
  /** A refresh is mostly planning, whose code needs this many small ones to be compiled. */
  static final int WARM_UP_CHANGES = 10;

  @Override
  public Result run(Bench bench) throws Exception {
    long facts = (long) (Sales.FACTS * bench.options().scale());
    var sales = new Sales(bench, facts);
    warmUp(sales);
    List<Contest> contests = Sales.VIEWS.stream().map(Contest::new).toList();
    for (int run = 0; run < bench.options().runs(); run++) {
      sales.change(change.months, change.share);
      for (Contest contest : contests) {
        contest.run(bench, sales);
      }
    }
    sales.drop();
    List<Measurement> measured = new ArrayList<>();
    List<Limit> limits = new ArrayList<>();
    for (Contest contest : contests) {
      Measurement auto =
          contest.auto.toMeasurement(DataFiles.NONE).withNote(String.join(", ", contest.methods));
      Measurement full = contest.full.toMeasurement(DataFiles.NONE);
      measured.addAll(List.of(auto, full));
      limits.add(
          new Limit(
              contest.view.label() + ": speed-up over FULL",
              full.median() / auto.median(),
              speedUp,
              false));
    }
    String description =
        String.format(
            Locale.ROOT, "Views of %,d facts, after a change of %s", facts, change.description);
    return bench.result(this, description, measured, limits);
  }

  static void warmUp(Sales sales) {
    for (int i = 0; i < WARM_UP_CHANGES; i++) {
      sales.change(Change.RECENT.months, Change.RECENT.share);
      Sales.VIEWS.forEach(view -> sales.refresh(view, ""));
    }
  }

  private static final class Contest {
    private final Sales.View view;
    private final Tally auto;
    private final Tally full;
    private final Set<String> methods = new TreeSet<>();

    Contest(Sales.View view) {
      this.view = view;
      this.auto = new Tally(view.label(), Measurement.Role.OTHER);
      this.full = new Tally(view.label() + ", FULL", Measurement.Role.OTHER);
    }

    void run(Bench bench, Sales sales) throws Exception {
      auto.add(bench.meter().time(() -> methods.add(sales.refresh(view, ""))));
      Checksum refreshed = sales.checksum(view);
      full.add(bench.meter().time(() -> sales.refresh(view, " FULL")));
      Checksum.require(view.label(), sales.checksum(view), refreshed);
    }
  }
}
