package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.cluster.Submission;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.spark.SparkCatalog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A refusal in the shells of the distribution that {@code -Dspillway.sparkHome} names. */
@Timeout(300)
class ShellsIT {
  private static final String REFUSAL = "the range starts at version 9, which does not exist";

  @TempDir Path directory;
  private String refused;

  @BeforeEach
  void createTable() {
    String table = TestSpark.uniqueName("shells");
    TestSpark.stock().sql("CREATE TABLE " + table + " AS SELECT 1 AS k");
    refused = "SELECT * FROM paimon_changes('paimon.default." + table + "', 9)";
  }

  @Test
  void sparkSqlPrintsItsMessage() throws Exception {
    assertThat(run("spark-sql", "-e", refused))
        .contains(REFUSAL)
        .doesNotContain("\tat dev.spillway");
  }

  @Test
  void pySparkRaisesItAsASparkError() throws Exception {
    String job =
        """
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession
        try:
            SparkSession.builder.getOrCreate().sql("%s").collect()
        except PySparkException as refusal:
            print("Caught:", refusal)
        """;
    Path script = Files.writeString(directory.resolve("job.py"), job.formatted(refused));

    assertThat(run("spark-submit", script.toString()))
        .contains("Caught: Cannot read changes", REFUSAL)
        .doesNotContain("Py4JJavaError");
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
