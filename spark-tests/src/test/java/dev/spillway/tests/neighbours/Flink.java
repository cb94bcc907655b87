package dev.spillway.tests.neighbours;

import dev.spillway.tests.TestSpark;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A Flink SQL session over the tests' warehouse, in a JVM of its own. */
final class Flink implements AutoCloseable {
  private static final Path BUILD = Path.of("flink", "target").toAbsolutePath();

  private final Process process;
  private final Path log;

  /** {@code mode} is {@code batch} or {@code streaming}. */
  Flink(Path directory, String mode) throws IOException {
    String classPath =
        BUILD.resolve("classes")
            + File.pathSeparator
            + Files.readString(BUILD.resolve("classpath"));
    this.log = directory.resolve("flink-" + mode + ".log");
    this.process =
        Servers.java(
                classPath,
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + directory,
                "dev.spillway.flink.FlinkSql",
                TestSpark.warehouse().toUri().toString(),
                mode)
            .redirectError(log.toFile())
            .start();
  }

  /** Runs a statement, and returns the first column of a query's rows. */
  List<String> sql(String statement) throws IOException {
    process.outputWriter().append(statement.replace('\n', ' ')).append('\n').flush();
    List<String> rows = new ArrayList<>();
    for (String line; (line = process.inputReader().readLine()) != null; ) {
      if (line.equals("done")) {
        return rows;
      } else if (line.startsWith("row ")) {
        rows.add(line.substring("row ".length()));
      }
    }
    throw new AssertionError("Flink failed on " + statement + ":\n" + Files.readString(log));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
