package dev.spillway.tests.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.spillway.spark.settings.Settings;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** A session can say which Spillway it has, and which settings. */
class WhatIsInstalledTest {
  private final SparkSession spark = TestSpark.spillway();

  @Test
  void theVersionIsTheBuilds() throws IOException {
    Dataset<Row> result = spark.sql("SELECT spillway_version(), 'v' || spillway_version() AS v");
    String version = result.first().getString(0);

    assertThat(result.columns()).containsExactly("spillway_version()", "v");
    assertThat(result.first().getString(1)).isEqualTo("v" + version);
    assertThat(Files.readString(Path.of("pom.xml"))).contains("<version>" + version + "</version>");
    assertThatThrownBy(() -> spark.sql("SELECT spillway_version(1)"))
        .hasMessageContaining("takes no argument");
  }

  @Test
  void setListsEverySettingWithItsValue() {
    spark.sql("SET spark.spillway.scan.enabled=false");
    List<Row> listed = spark.sql("SET -v").where("key LIKE 'spark.spillway.%'").collectAsList();

    assertThat(listed).hasSameSizeAs(Settings.ALL);
    assertThat(listed)
        .extracting(row -> row.get(0), row -> row.get(1), row -> row.get(2))
        .contains(
            tuple(Settings.SCAN.name(), "false", Settings.SCAN.meaning()),
            tuple(Settings.WRITE.name(), "true", Settings.WRITE.meaning()));
  }
}
