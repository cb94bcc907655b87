package dev.spillway.bench.run;

import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Measurement.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Collects the runs of one contestant, and shows each as progress. */
public final class Tally {
  private final String label;
  private final Role role;
  private final List<Sample> samples = new ArrayList<>();

  public Tally(String label, Role role) {
    this.label = label;
    this.role = role;
  }

  public Tally(Engine engine) {
    this(engine.label(), roleOf(engine));
  }

  public void add(Sample sample) {
    samples.add(sample);
    System.out.printf(
        Locale.ROOT, "   %-44s run %2d %9.3f s%n", label, samples.size(), sample.seconds());
  }

  public Measurement toMeasurement(DataFiles written) {
    return new Measurement(
        label,
        role,
        samples.stream().map(Sample::seconds).toList(),
        written.bytes(),
        written.count(),
        samples.stream().mapToLong(Sample::peakBytes).max().orElseThrow(),
        samples.stream().mapToLong(Sample::spilledBytes).max().orElseThrow(),
        "");
  }

  public static Role roleOf(Engine engine) {
    if (engine == Engine.SPILLWAY) {
      return Role.SPILLWAY;
    }
    return engine.isStock() ? Role.STOCK : Role.OTHER;
  }
}
