package dev.spillway.spark.shim;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.Properties;

/**
 * Checks the versions of Spark and Paimon. It reads only resources, so that it can explain a
 * mismatch before any class fails to link.
 */
public final class VersionCheck {
  private static final String SPARK_SERIES = "4.0";
  private static final String PAIMON_SERIES = "2.1";
  private static final String PAIMON_ARTIFACT = "paimon-spark-4.0_2.13";
  private static final String PAIMON_CLASS = "org/apache/paimon/spark/SparkCatalog.class";
  private static final String GET_PAIMON =
      "Pass "
          + PAIMON_ARTIFACT
          + "-2.1.0.jar in --jars, and no other Paimon connector. If Spillway's jar is in Spark's"
          + " jars directory, Paimon's must be there too.";

  private final ClassLoader loader;

  private VersionCheck(ClassLoader loader) {
    this.loader = loader;
  }

  /** Throws unless this loader sees a supported Spark and a supported Paimon. */
  public static void check(ClassLoader loader) {
    var platform = new VersionCheck(loader);
    platform.checkSpark();
    platform.checkPaimon();
  }

  private void checkSpark() {
    Optional<String> version = versionIn("spark-version-info.properties");
    if (version.isPresent() && !isIn(SPARK_SERIES, version.get())) {
      throw cannotStart(
          "it is built for Spark " + SPARK_SERIES + ".x, and this is Spark " + version.get(),
          "Run the job on Spark " + SPARK_SERIES + ".x.");
    }
  }

  /** A repackaged Paimon may have lost its Maven metadata. What cannot be known is let through. */
  private void checkPaimon() {
    if (loader.getResource(PAIMON_CLASS) == null) {
      throw cannotStart("Paimon's Spark connector is not on its class path", GET_PAIMON);
    }
    Optional<String> version = paimonVersion("paimon-core");
    if (version.isPresent() && !isIn(PAIMON_SERIES, version.get())) {
      throw cannotStart(
          "it is built for Paimon " + PAIMON_SERIES + ".x, and this is Paimon " + version.get(),
          GET_PAIMON);
    }
    if (version.isPresent() && paimonVersion(PAIMON_ARTIFACT).isEmpty()) {
      throw cannotStart("Paimon's connector is one for another version of Spark", GET_PAIMON);
    }
  }

  private Optional<String> paimonVersion(String artifact) {
    return versionIn("META-INF/maven/org.apache.paimon/" + artifact + "/pom.properties");
  }

  private Optional<String> versionIn(String resource) {
    try (InputStream in = loader.getResourceAsStream(resource)) {
      var properties = new Properties();
      if (in != null) {
        properties.load(in);
      }
      return Optional.ofNullable(properties.getProperty("version"));
    } catch (IOException e) {
      throw new UncheckedIOException("Spillway cannot read " + resource, e);
    }
  }

  private static boolean isIn(String series, String version) {
    return version.startsWith(series + ".") || version.startsWith(series + "-");
  }

  /** Not a linkage error: Spark would only log one, and run the job without exactly-once. */
  private static IllegalStateException cannotStart(String cause, String remedy) {
    return new IllegalStateException(
        "Spillway cannot start: "
            + cause
            + ". "
            + remedy
            + " To run without Spillway, remove it from spark.sql.extensions.");
  }
}
