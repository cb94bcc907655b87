package dev.spillway.bench.write;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Meter;
import dev.spillway.bench.run.Options;
import dev.spillway.bench.run.Sample;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.launcher.JavaModuleOptions;
import picocli.CommandLine;

/**
 * One cold insert in a child JVM with a 1 GiB heap. Peak memory here is the resident size of that
 * whole process, which is what a container limits. Stock Paimon runs only when it is named.
 */
public record SmallHeap(String name, Insert insert) implements Workload {
  private static final String INSERT_FILE = "insert";
  private static final String WRITTEN_FILE = "written";
  private static final String RESULT_FILE = "result";

  @Override
  public Result run(Bench bench) throws Exception {
    Insert timed = insert.scaled(bench.options().scale());
    timed.input().path(bench);
    List<Measurement> measured = new ArrayList<>();
    for (Engine engine : bench.options().engines(List.of(Engine.SPILLWAY), Engine::writesPaimon)) {
      measured.add(runChild(bench, engine, timed));
    }
    String description = timed + "; one cold run in a 1 GiB heap; memory is the process's peak RSS";
    return bench.result(this, description, measured, List.of());
  }

  private static Measurement runChild(Bench bench, Engine engine, Insert timed) throws Exception {
    Path directory = Files.createDirectories(bench.newTablePath());
    Files.write(directory.resolve(INSERT_FILE), SerializationUtils.serialize(timed));
    int timeout = bench.options().timeoutSeconds();
    Process child =
        new ProcessBuilder(
                command(bench, SmallHeap.class.getName(), engine.name(), directory.toString()))
            .inheritIO()
            .start();
    try {
      if (!child.waitFor(timeout, TimeUnit.SECONDS)
          && !Files.exists(directory.resolve(WRITTEN_FILE))) {
        long peak = Meter.processBytes(String.valueOf(child.pid()), "VmHWM");
        return Measurement.failed(engine.label(), peak, "unfinished after " + timeout + " s");
      }
      int status = child.waitFor();
      if (!Files.exists(directory.resolve(WRITTEN_FILE))) {
        return Measurement.failed(engine.label(), 0, "failed with exit status " + status);
      }
      Checksum.require("The exit status of the check", 0, status);
      return SerializationUtils.deserialize(Files.readAllBytes(directory.resolve(RESULT_FILE)));
    } finally {
      child.destroyForcibly().waitFor();
    }
  }

  /** Starts a class of the benchmark on a 1 GiB heap, with these inputs and Spark settings. */
  public static List<String> command(Bench bench, String... flagsMainAndArguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx1g", "-XX:+ExitOnOutOfMemoryError"));
    Arrays.stream(JavaModuleOptions.defaultModuleOptionArray())
        .filter(option -> !option.contains("incubator"))
        .forEach(command::add);
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.startsWith("-D"))
        .forEach(command::add);
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(flagsMainAndArguments));
    command.add("--inputs=" + bench.options().inputs());
    bench.options().conf().forEach((key, value) -> command.add("--conf=" + key + "=" + value));
    return command;
  }

  /** The child. Its arguments are the engine, its directory, and then options. */
  public static void main(String[] args) throws Exception {
    Engine engine = Engine.valueOf(args[0]);
    Path directory = Path.of(args[1]);
    Options options =
        CommandLine.populateCommand(new Options(), Arrays.copyOfRange(args, 2, args.length));
    Insert insert =
        SerializationUtils.deserialize(Files.readAllBytes(directory.resolve(INSERT_FILE)));
    try (var bench = new Bench(options, directory.resolve("scratch"))) {
      var target = new Target(bench, engine, insert);
      Sample sample = bench.meter().measure(target::write);
      var tally = new Tally(engine);
      tally.add(
          new Sample(sample.seconds(), Meter.processBytes("self", "VmHWM"), sample.spilledBytes()));
      Files.createFile(directory.resolve(WRITTEN_FILE));
      target.checkAgainst(Checksum.of(insert.input().read(bench, Engine.SCAN)));
      save(directory, tally.toMeasurement(target.files()));
    }
  }

  private static void save(Path directory, Measurement measurement) throws IOException {
    Files.write(directory.resolve(RESULT_FILE), SerializationUtils.serialize(measurement));
  }
}
