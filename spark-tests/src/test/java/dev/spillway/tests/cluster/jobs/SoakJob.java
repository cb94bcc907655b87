package dev.spillway.tests.cluster.jobs;

import static dev.spillway.tests.cluster.jobs.Jobs.require;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.spillway.tests.probes.Leftovers;
import io.netty.util.internal.PlatformDependent;
import java.io.File;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/**
 * Streams many commits of one table into another and refreshes a view of it, and compares the JVM's
 * resources after a quarter of them with those at the end. Its arguments are the two tables and the
 * number of commits.
 */
public final class SoakJob {
  public static final String REPORT = "Resources after ";
  private static final long MIB = 1 << 20;
  private static final int COMMITS_PER_REFRESH = 10;
  private static final String TOTALS =
      "SELECT k %% 100 AS g, sum(v) AS total, max(v) AS most FROM %s GROUP BY 1";
  private static final int KEYS = 20_000;
  private static final int KEYS_PER_COMMIT = 200;

  private record Resources(
      long heap,
      long classesAndCode,
      long direct,
      long residentKib,
      int threads,
      long openFiles,
      long localDisk) {}

  private SoakJob() {}

  public static void main(String[] args) throws Exception {
    int commits = Integer.parseInt(args[2]);
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      StreamingQuery query = sumChanges(spark, args[0], args[1]);
      String view = args[0] + "_totals";
      spark.sql(
          "CREATE MATERIALIZED VIEW %s TBLPROPERTIES ('spillway.view.refresh'='incremental') AS %s"
              .formatted(view, TOTALS.formatted(args[0])));
      var builder =
          FileStoreTableFactory.create(
                  LocalFileIO.create(), new org.apache.paimon.fs.Path(Jobs.pathOf(spark, args[0])))
              .newStreamWriteBuilder();
      var random = new Random(1);
      List<Resources> quarters = new ArrayList<>();
      try (var write = builder.newWrite();
          var commit = builder.newCommit()) {
        for (long n = 1; n <= commits; n++) {
          for (long key : random.longs(KEYS_PER_COMMIT, 0, KEYS).toArray()) {
            write.write(GenericRow.of(key, n));
          }
          commit.commit(n, write.prepareCommit(true, n));
          // The first call may end on a poll that began before the commit.
          query.processAllAvailable();
          query.processAllAvailable();
          if (n % COMMITS_PER_REFRESH == 0) {
            refreshAndScan(spark, view, args[1]);
          }
          if (n % (commits / 4) == 0) {
            quarters.add(measure(spark, n));
          }
        }
        requireFlat(quarters.get(0), quarters.get(quarters.size() - 1));
      }
      require(query.lastProgress().batchId() >= commits - 1, "There were too few micro-batches.");
      query.stop();
    }
  }

  private static void refreshAndScan(SparkSession spark, String view, String target) {
    spark.sql("REFRESH MATERIALIZED VIEW " + view);
    require(
        Set.copyOf(spark.table(view).collectAsList())
            .equals(Set.copyOf(spark.sql(TOTALS.formatted(target)).collectAsList())),
        "The view differs from a scan of the stream's target.");
  }

  /** The target sums signed values, and so equals the source only if each change came once. */
  private static StreamingQuery sumChanges(SparkSession spark, String source, String target)
      throws Exception {
    return spark
        .readStream()
        .option("read.changelog", true)
        .option("consumer-id", "soak")
        .table(source)
        .selectExpr("k", "if(rowkind IN ('-U', '-D'), -v, v) AS v")
        .writeStream()
        .format("paimon")
        .option("checkpointLocation", "checkpoint")
        .start(Jobs.pathOf(spark, target));
  }

  /** Each allowance is less than a leak of one thread, file or 32 KiB in each of 1,500 batches. */
  private static void requireFlat(Resources early, Resources late) {
    require(late.heap() <= early.heap() + 32 * MIB, "The heap grew.");
    require(late.classesAndCode() <= early.classesAndCode() + 32 * MIB, "Loaded code grew.");
    require(late.direct() <= early.direct() + 16 * MIB, "Direct memory grew.");
    require(late.residentKib() <= early.residentKib() + 46 * 1024, "The process grew.");
    require(late.threads() <= early.threads() + 20, "Threads grew.");
    require(late.openFiles() <= early.openFiles() + 20, "Open files grew.");
    require(late.localDisk() <= early.localDisk() + 4 * MIB, "The local directory grew.");
  }

  private static Resources measure(SparkSession spark, long commits) throws Exception {
    // Spark removes shuffle files and broadcasts in the background, once a collection frees them.
    System.gc();
    Thread.sleep(3_000);
    System.gc();
    var resources =
        new Resources(
            ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
            ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getCommitted(),
            Math.max(0, PlatformDependent.usedDirectMemory())
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                    .mapToLong(BufferPoolMXBean::getMemoryUsed)
                    .sum(),
            residentKib(),
            Thread.getAllStackTraces().size(),
            ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
                .getOpenFileDescriptorCount(),
            Leftovers.filesUnder(Path.of(spark.conf().get("spark.local.dir"))).stream()
                .mapToLong(File::length)
                .sum());
    System.out.println(REPORT + commits + " commits: " + resources);
    return resources;
  }

  /** With a fixed heap, this shows native leaks that the JVM does not count, such as a codec's. */
  private static long residentKib() throws Exception {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("RssAnon:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
