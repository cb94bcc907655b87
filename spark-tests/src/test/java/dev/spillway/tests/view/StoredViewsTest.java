package dev.spillway.tests.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.probes.Leftovers;
import dev.spillway.tests.write.Twins;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Views that each release stored are still refreshed from changes, in another directory. A fixture
 * is never edited. To add one, run this class with {@code -Dspillway.newFixture=<version>}.
 */
class StoredViewsTest {
  private static final File FIXTURES = Path.of("src/test/view-fixtures").toAbsolutePath().toFile();

  private final SparkSession spark = TestSpark.spillway();
  @TempDir Path directory;

  static List<String> versions() {
    return List.of(FIXTURES.list());
  }

  @BeforeEach
  void useDirectoryAsWarehouse() {
    spark.conf().set("spark.sql.catalog.stored", SparkCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.stored.warehouse", directory.toString());
    spark.sql("USE stored.default");
  }

  @ParameterizedTest
  @MethodSource("versions")
  void theyGoOnFromWhatTheyHold(String version) throws IOException {
    FileUtils.copyDirectory(new File(FIXTURES, version), directory.toFile());
    spark.sql("INSERT OVERWRITE log VALUES ('a', 1.50), (NULL, 4.00), ('c', 7.00)");

    assertThat(spark.sql("REFRESH MATERIALIZED VIEW totals CASCADE").collectAsList())
        .extracting(row -> row.getString(1))
        .containsExactly("incremental", "incremental");
    assertThat(Twins.rows(spark, "SELECT g, x FROM copies"))
        .containsExactly("['a', 1.50]", "['c', 7.00]", "[null, 4.00]");
    assertThat(Twins.rows(spark, "SELECT * FROM totals"))
        .containsExactly("['a', 1.500000]", "['c', 7.000000]", "[null, 4.000000]");
    spark.sql("DROP MATERIALIZED VIEW copies");
    assertThat(directory.resolve("default.db/log/consumer")).isEmptyDirectory();
  }

  @Test
  @EnabledIfSystemProperty(
      named = "spillway.newFixture",
      matches = ".+",
      disabledReason = "Only for a release")
  void storeThisVersion() throws IOException {
    File fixture = new File(FIXTURES, System.getProperty("spillway.newFixture"));
    assertThat(fixture).doesNotExist();
    spark.sql("CREATE TABLE log (g STRING, x DECIMAL(5,2))");
    spark.sql("INSERT INTO log VALUES ('a', 1.50), ('a', 1.50), ('b', 2.00), (NULL, 3.00)");
    // A column of each kind that the hash knows.
    spark.sql(
        "CREATE MATERIALIZED VIEW copies %s AS SELECT g, x, struct(double(x) AS d, x > 2 AS b, array(int(x), NULL) AS a, map(x, binary(g)) AS m) AS s FROM log"
            .formatted(Views.INCREMENTAL));
    spark.sql(
        "CREATE MATERIALIZED VIEW totals %s AS SELECT g, avg(x) AS mean FROM copies GROUP BY g"
            .formatted(Views.INCREMENTAL));

    for (File file : Leftovers.filesUnder(directory)) {
      assertThat(Files.readString(file.toPath(), StandardCharsets.ISO_8859_1))
          .as("%s must work in any directory", file)
          .doesNotContain(directory.toString());
    }
    FileUtils.copyDirectory(directory.toFile(), fixture, file -> !file.getName().endsWith(".crc"));
  }
}
