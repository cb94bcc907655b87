package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.Submission;
import dev.spillway.tests.probes.LostFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.spark.SparkCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Errors and a view in the shells of the distribution that {@code -Dspillway.sparkHome} names. */
@Timeout(300)
class ShellsIT {
  /** Where an error is raised, how its message starts, and a later part of it. */
  enum Failure {
    PLANNING("Cannot read changes", "the range starts at version 9, which does not exist"),
    WRITE_TASK("Cannot write to table", "holds 'x1'"),
    READ_TASK("Cannot read the changes", LostFile.ERROR);

    final String start;
    final String message;

    Failure(String start, String message) {
      this.start = start;
      this.message = message;
    }
  }

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void sparkSqlPrintsItsMessage(Failure failure) throws Exception {
    String output = run("spark-sql", "-e", statementFor(failure));

    assertThat(output.lines())
        .anyMatch(line -> line.startsWith(failure.start) && line.contains(failure.message));
    if (failure == Failure.PLANNING) {
      // Spark itself logs the trace of a failed task.
      assertThat(output).doesNotContain("\tat dev.spillway");
    }
  }

  @ParameterizedTest
  @EnumSource
  void pySparkRaisesItAsASparkError(Failure failure) throws Exception {
    String job =
        """
        from pyspark.errors import UnsupportedOperationException
        from pyspark.sql import SparkSession
        try:
            SparkSession.builder.getOrCreate().sql("%s").collect()
        except UnsupportedOperationException as error:
            print("Caught:", error)
        """;
    Path script =
        Files.writeString(directory.resolve("job.py"), job.formatted(statementFor(failure)));

    assertThat(run("spark-submit", script.toString()).lines())
        .anyMatch(
            line -> line.startsWith("Caught: " + failure.start) && line.contains(failure.message))
        .noneMatch(line -> line.contains("Py4JJavaError"));
  }

  @Test
  void sparkSqlRefreshesAViewOfALookupTable() throws Exception {
    String script =
        """
        USE paimon.default;
        CREATE TABLE $t (k INT, v INT) TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'changelog-producer'='lookup');
        CREATE MATERIALIZED VIEW $t_total AS SELECT sum(v) AS v FROM $t;
        INSERT INTO $t VALUES (1, 40), (2, 2);
        REFRESH MATERIALIZED VIEW $t_total;
        SELECT concat('total ', v) FROM $t_total""";

    assertThat(run("spark-sql", "-e", script.replace("$t", TestSpark.uniqueName("shells"))).lines())
        .contains("total 42");
  }

  private static String statementFor(Failure failure) throws IOException {
    String table = TestSpark.uniqueName("shells");
    if (failure == Failure.READ_TASK) {
      return LostFile.changesOf(table);
    }
    TestSpark.stock()
        .sql(
            "CREATE TABLE %s TBLPROPERTIES ('primary-key'='k', 'rowkind.field'='op') AS SELECT 1 AS k, '+I' AS op"
                .formatted(table));
    return failure == Failure.PLANNING
        ? "SELECT * FROM paimon_changes('paimon.default." + table + "', 9)"
        : "INSERT INTO paimon.default." + table + " VALUES (2, 'x1')";
  }

  private String run(String program, String... arguments) throws Exception {
    Path home = Path.of(System.getProperty("spillway.sparkHome"));
    List<String> command =
        new ArrayList<>(
            List.of(
                home.resolve("bin").resolve(program).toString(),
                "--jars=" + Submission.paimonJar() + "," + Submission.spillwayJar(),
                "--conf=spark.ui.enabled=false",
                "--conf=spark.sql.extensions="
                    + TestSpark.PAIMON_EXTENSION
                    + ","
                    + TestSpark.SPILLWAY_EXTENSION,
                "--conf=spark.sql.catalog.paimon=" + SparkCatalog.class.getName(),
                "--conf=spark.sql.catalog.paimon.warehouse=" + TestSpark.warehouse()));
    command.addAll(List.of(arguments));
    Path log = directory.resolve("log");
    var builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().put("SPARK_HOME", home.toString());
    builder.environment().put("SPARK_LOCAL_IP", Servers.HOST);
    Process shell = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      shell.waitFor();
    } finally {
      shell.destroyForcibly();
    }
    return Files.readString(log);
  }
}
