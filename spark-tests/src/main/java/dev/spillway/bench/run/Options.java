package dev.spillway.bench.run;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import picocli.CommandLine.Option;

/** The command-line options that workloads read. */
public final class Options {
  private static final Path HOME = Path.of(System.getProperty("benchmark.home", "benchmark"));

  @Option(
      names = "--engines",
      split = ",",
      paramLabel = "ENGINE",
      description = "In place of each workload's own choice: ${COMPLETION-CANDIDATES}.")
  private List<Engine> engines = new ArrayList<>();

  @Option(names = "--runs", description = "Timed runs for each engine. The median counts.")
  private int runs = 3;

  @Option(names = "--scale", description = "Multiplies the rows of every input.")
  private double scale = 1;

  @Option(names = "--warm-up", description = "The size of the discarded run, against a timed one.")
  private double warmUp = 1;

  @Option(names = "--consumers", description = "The streams that read the pipeline's table.")
  private int consumers = 3;

  @Option(names = "--timeout", description = "Seconds after which a memory run is given up.")
  private int timeout = 120;

  @Option(names = "--conf", paramLabel = "KEY=VALUE", description = "A Spark setting.")
  private Map<String, String> conf = new LinkedHashMap<>();

  @Option(names = "--inputs", description = "Where generated inputs are kept between runs.")
  private Path inputs = HOME.resolve("inputs");

  @Option(names = "--out", description = "Where results are kept, one file for each workload.")
  private Path out = HOME.resolve("results");

  /** The engines that the user named and that can run the workload, or else the usual ones. */
  public List<Engine> engines(List<Engine> usual, Predicate<Engine> able) {
    return engines.isEmpty() ? usual : engines.stream().filter(able).toList();
  }

  public int runs() {
    return Math.max(1, runs);
  }

  public double scale() {
    return scale;
  }

  public double warmUpScale() {
    return scale * warmUp;
  }

  public int consumers() {
    return Math.max(1, consumers);
  }

  public int timeoutSeconds() {
    return timeout;
  }

  public Map<String, String> conf() {
    return conf;
  }

  public Path inputs() {
    return inputs.toAbsolutePath();
  }

  public Path out() {
    return out.toAbsolutePath();
  }
}
