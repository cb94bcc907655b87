package dev.spillway.tests;

import com.codahale.metrics.MetricFilter;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.FileIOUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.metrics.source.PaimonMetricsSource$;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * One Spark context and one warehouse for the whole test JVM. Sessions are cheap, so each test
 * takes its own and may change its settings freely.
 */
public final class TestSpark {
  public static final String PAIMON_EXTENSION =
      "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions";
  public static final String SPILLWAY_EXTENSION = "dev.spillway.spark.SpillwayExtensions";

  private static final Path ROOT = createRoot();
  private static final AtomicInteger NAMES = new AtomicInteger();
  private static final SparkContext CONTEXT = createContext();
  private static final SparkSession STOCK = withExtensions(PAIMON_EXTENSION);
  private static final SparkSession SPILLWAY = withExtensions(PAIMON_EXTENSION, SPILLWAY_EXTENSION);

  private TestSpark() {}

  /** A fresh session with both extensions, whose default catalog is {@code paimon}. */
  public static SparkSession spillway() {
    return activate(SPILLWAY.newSession());
  }

  /**
   * For many plans over a few rows each, where compiling and checking them would take most of the
   * time.
   */
  public static SparkSession interpreting(SparkSession session) {
    session.conf().set("spark.sql.codegen.wholeStage", false);
    session.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    session.conf().set("spark.sql.planChangeValidation", false);
    return session;
  }

  /** A fresh session over the same warehouse that has never heard of Spillway. */
  public static SparkSession stock() {
    // These gauges would keep the last write buffers of every table that stock has written.
    PaimonMetricsSource$.MODULE$.metricRegistry().removeMatching(MetricFilter.ALL);
    return activate(STOCK.newSession());
  }

  /** A fresh session with exactly these extensions, in this order. */
  @SuppressWarnings("unchecked")
  public static SparkSession withExtensions(String... extensions) {
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    var builder = org.apache.spark.sql.classic.SparkSession.builder().sparkContext(CONTEXT);
    // Paimon's catalog checks this setting. The context's own copy is what Spark applies.
    builder.config("spark.sql.extensions", String.join(",", extensions));
    for (String extension : extensions) {
      try {
        builder.withExtensions(
            (scala.Function1) Class.forName(extension).getConstructor().newInstance());
      } catch (ReflectiveOperationException e) {
        throw new IllegalArgumentException(extension, e);
      }
    }
    return activate(builder.getOrCreate());
  }

  /** A table name that no other test uses. */
  public static String uniqueName(String prefix) {
    return prefix + "_" + NAMES.incrementAndGet();
  }

  /** The table of this name in the default database, freshly loaded. */
  public static FileStoreTable table(String name) {
    return table("default", name);
  }

  public static FileStoreTable table(String database, String name) {
    var catalog = (SparkCatalog) STOCK.sessionState().catalogManager().catalog("paimon");
    try {
      var table = catalog.loadTable(Identifier.of(new String[] {database}, name));
      return (FileStoreTable) ((SparkTable) table).getTable();
    } catch (NoSuchTableException e) {
      throw new IllegalArgumentException(name, e);
    }
  }

  public static Path warehouse() {
    return ROOT.resolve("warehouse");
  }

  /** Spark's {@code spark.local.dir}. */
  public static Path localDir() {
    return ROOT.resolve("local");
  }

  private static SparkSession activate(SparkSession session) {
    SparkSession.setActiveSession(session);
    return session;
  }

  private static SparkContext createContext() {
    // As in users' own suites. Spark then checks each rule's plan, and compiles all generated code.
    System.setProperty("spark.testing", "true");
    return new SparkContext(
        new SparkConf()
            // Two attempts a task, so that tests can exercise retries.
            .setMaster("local[2,2]")
            .setAppName("spillway-tests")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.driver.bindAddress", "127.0.0.1")
            .set("spark.ui.enabled", "false")
            // Larger results would be fetched over a socket, and a failed fetch fails the task.
            .set("spark.task.maxDirectResultSize", "64m")
            .set("spark.local.dir", localDir().toString())
            .set("spark.unsafe.exceptionOnMemoryLeak", "true")
            .set("spark.sql.artifact.isolation.enabled", "false")
            .set("spark.sql.shuffle.partitions", "2")
            // By default each sort, aggregate and broadcast of a few rows takes a page of 64 MiB.
            .set("spark.buffer.pageSize", "1m")
            // Tiny queries spend their time on compiling code and on describing their plans.
            .set("spark.sql.codegen.cache.maxEntries", "4000")
            .set("spark.sql.ui.explainMode", "simple")
            .set("spark.sql.session.timeZone", "UTC")
            .set("spark.sql.warehouse.dir", ROOT.resolve("spark-warehouse").toString())
            .set("spark.sql.defaultCatalog", "paimon")
            .set("spark.sql.catalog.paimon", SparkCatalog.class.getName())
            .set("spark.sql.catalog.paimon.warehouse", warehouse().toUri().toString())
            // Each session has its own catalog, and tests mix sessions on one table.
            .set("spark.sql.catalog.paimon.cache-enabled", "false"));
  }

  private static Path createRoot() {
    try {
      File root = Files.createTempDirectory("spillway-tests").toFile();
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> FileIOUtils.deleteDirectoryQuietly(root)));
      return root.toPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
