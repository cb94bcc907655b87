package dev.spillway.tests.cluster;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.jobs.Jobs;
import dev.spillway.tests.probes.Leftovers;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.spark.launcher.JavaModuleOptions;
import org.awaitility.Awaitility;

/**
 * One run of {@code spark-submit}. Its JVM has only Spark on the class path: Paimon and the
 * packaged Spillway arrive through {@code --jars}. The job's default catalog is the shared
 * warehouse.
 */
public final class Submission implements AutoCloseable {
  /** Short-lived JVMs on a small machine. */
  private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private final Path directory;
  private final Map<String, String> conf = new LinkedHashMap<>();
  private final List<String> prefix = new ArrayList<>();
  private final List<String> jvmOptions = new ArrayList<>();
  private final List<String> classPath = new ArrayList<>();
  private final List<String> jars = new ArrayList<>(List.of(paimonJar(), spillwayJar().toString()));
  private final List<String> libraries = new ArrayList<>();
  private Process process;

  /** The directory takes the log, and Spark's local and work directories. */
  public Submission(Path directory) throws IOException {
    this.directory = Files.createDirectories(directory);
    conf.put("spark.master", "local[2]");
    conf.put(
        "spark.sql.extensions", TestSpark.PAIMON_EXTENSION + "," + TestSpark.SPILLWAY_EXTENSION);
    conf.put("spark.spillway.write.strict", "true");
    conf.put("spark.driver.host", "127.0.0.1");
    conf.put("spark.ui.enabled", "false");
    conf.put("spark.master.rest.enabled", "false");
    conf.put("spark.local.dir", localDirectory().toString());
    conf.put("spark.executor.extraJavaOptions", QUICK_JVM);
    conf.put("spark.unsafe.exceptionOnMemoryLeak", "true");
    conf.put("spark.sql.shuffle.partitions", "2");
    conf.put("spark.sql.defaultCatalog", "paimon");
    conf.put("spark.sql.catalog.paimon", SparkCatalog.class.getName());
    conf.put("spark.sql.catalog.paimon.warehouse", TestSpark.warehouse().toString());
  }

  public static Path spillwayJar() {
    String jar = System.getProperty("spillway.jar");
    return Path.of(Objects.requireNonNull(jar, "Run this test with mvn verify.")).normalize();
  }

  public Submission with(String key, String value) {
    conf.put(key, value);
    return this;
  }

  Submission withJvmOptions(String... options) {
    jvmOptions.addAll(List.of(options));
    return this;
  }

  /** Adds the jars of the tests' class path whose names start with one of these. */
  public Submission withLibraries(String... prefixes) {
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (Stream.of(prefixes).anyMatch(new File(entry).getName()::startsWith)) {
        libraries.add(entry);
      }
    }
    return this;
  }

  Submission withoutPaimon() {
    jars.remove(paimonJar());
    return this;
  }

  /** Any write past this size then fails in the operating system, as on a full disk. */
  Submission withLargestFile(long bytes) {
    prefix.addAll(List.of("sh", "-c", "ulimit -f " + bytes / 512 + " && exec \"$@\"", "sh"));
    // Spark copies what --jars names, and Paimon's jar is itself too large for that.
    classPath.addAll(jars);
    jars.clear();
    return this;
  }

  Path localDirectory() {
    return directory.resolve("local");
  }

  public Submission start(Class<?> job, Object... arguments) throws IOException {
    Path home = sparkHome();
    List<String> command = new ArrayList<>(prefix);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
    command.addAll(List.of((QUICK_JVM + " -Xmx1g").split(" ")));
    command.addAll(jvmOptions);
    // A killed JVM cannot empty its temporary directory.
    command.add("-Djava.io.tmpdir=" + Files.createDirectories(directory.resolve("tmp")));
    classPath.add(home.resolve("jars") + File.separator + "*");
    classPath.addAll(libraries);
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath)));
    command.addAll(List.of("org.apache.spark.deploy.SparkSubmit", "--class", job.getName()));
    if (!jars.isEmpty()) {
      command.addAll(List.of("--jars", String.join(",", jars)));
    }
    conf.forEach((key, value) -> command.addAll(List.of("--conf", key + "=" + value)));
    command.add(packJobs().toString());
    for (Object argument : arguments) {
      command.add(argument.toString());
    }
    var builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("(SPARK|HADOOP)_.*"));
    builder.environment().put("SPARK_HOME", home.toString());
    // Hadoop's scripts also limit glibc's arenas, each of which keeps the memory it once needed.
    builder.environment().put("MALLOC_ARENA_MAX", "2");
    builder.environment().put("SPARK_SCALA_VERSION", "2.13");
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    builder.environment().put("SPARK_LOCAL_HOSTNAME", "localhost");
    process = builder.redirectErrorStream(true).redirectOutput(logFile().toFile()).start();
    return this;
  }

  /** Returns the exit status. */
  int await(int minutes) throws InterruptedException {
    if (!process.waitFor(minutes, TimeUnit.MINUTES)) {
      throw failure("is still running after " + minutes + " minutes");
    }
    return process.exitValue();
  }

  public void awaitSuccess(int minutes) throws InterruptedException {
    if (await(minutes) != 0) {
      throw failure("ended with status " + process.exitValue());
    }
  }

  /** Polls often, so that a kill can follow the event closely. */
  void awaitWhileRunning(Callable<Boolean> condition) {
    Awaitility.await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofMillis(2))
        .failFast(this::requireRunning)
        .until(condition);
  }

  public void requireRunning() {
    if (!process.isAlive()) {
      throw failure("ended early, with status " + process.exitValue());
    }
  }

  String log() {
    try {
      return Files.readString(logFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Kills the driver and its executors, and gives them no chance to clean up. */
  @Override
  public void close() {
    if (process != null) {
      List<ProcessHandle> executors = process.descendants().toList();
      process.destroyForcibly().onExit().join();
      executors.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private AssertionError failure(String what) {
    List<String> lines =
        log()
            .lines()
            .filter(
                line -> !line.matches(".* INFO .*|\\s+at (org.apache.spark|scala|java|io.netty).*"))
            .toList();
    List<String> end = lines.subList(Math.max(0, lines.size() - 200), lines.size());
    return new AssertionError("The job " + what + ":\n" + String.join("\n", end));
  }

  private Path logFile() {
    return directory.resolve("driver.log");
  }

  /** A home of this run's own, since workers write into it, over the jars of the shared one. */
  private Path sparkHome() throws IOException {
    Path shared = Path.of(System.getProperty("spillway.sparkHome", "target/spark-home"), "jars");
    Path home = Files.createDirectories(directory.resolve("spark"));
    Files.createSymbolicLink(home.resolve("jars"), shared.toRealPath());
    return home;
  }

  private Path packJobs() throws IOException {
    Path classes = locationOf(Jobs.class);
    Path jar = directory.resolve("jobs.jar");
    try (var out = new JarOutputStream(Files.newOutputStream(jar))) {
      for (Class<?> member : List.of(Jobs.class, Leftovers.class)) {
        for (File file :
            Leftovers.filesUnder(classes.resolve(member.getPackageName().replace('.', '/')))) {
          out.putNextEntry(new JarEntry(classes.relativize(file.toPath()).toString()));
          Files.copy(file.toPath(), out);
        }
      }
    }
    return jar;
  }

  public static String paimonJar() {
    return locationOf(SparkCatalog.class).toString();
  }

  private static Path locationOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
