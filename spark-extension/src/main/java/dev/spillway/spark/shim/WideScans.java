package dev.spillway.spark.shim;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FileFormat$;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.internal.SQLConf;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Spark decodes a file of any width into column batches, but hands them on only if it can generate
 * code for so many columns: 100 by default. A consumer of batches needs no generated code.
 */
public final class WideScans {
  private WideScans() {}

  /**
   * The same scan giving batches, if only its width kept it from that. Otherwise the plan itself.
   */
  public static SparkPlan givingBatches(SparkPlan plan) {
    if (!(plan instanceof FileSourceScanExec scan) || !isOnlyTooWide(scan)) {
      return plan;
    }
    HadoopFsRelation files = scan.relation();
    // The scan asks its relation's session, whose settings other queries share.
    SparkSession session = ((SparkSession) files.sparkSession()).cloneSession();
    session.conf().set(SQLConf.WHOLESTAGE_MAX_NUM_FIELDS().key(), Integer.MAX_VALUE);
    // Plans are compared without their session, and an equal one would not be swapped in.
    Map<String, String> options = new HashMap<>(CollectionConverters.asJava(files.options()));
    options.put(FileFormat$.MODULE$.OPTION_RETURNING_BATCH(), "true");
    SparkPlan wide =
        scan.copy(
            files.copy(
                files.location(),
                files.partitionSchema(),
                files.dataSchema(),
                files.bucketSpec(),
                files.fileFormat(),
                Scala.immutable(options),
                session),
            scan.stream(),
            scan.output(),
            scan.requiredSchema(),
            scan.partitionFilters(),
            scan.optionalBucketSet(),
            scan.optionalNumCoalescedBuckets(),
            scan.dataFilters(),
            scan.tableIdentifier(),
            scan.disableBucketedScan());
    wide.copyTagsFrom(scan);
    return wide;
  }

  private static boolean isOnlyTooWide(FileSourceScanExec scan) {
    HadoopFsRelation files = scan.relation();
    SQLConf conf = files.sparkSession().sessionState().conf();
    return !scan.supportsColumnar()
        && conf.wholeStageEnabled()
        && files.fileFormat().supportBatch(files.sparkSession(), scan.schema());
  }
}
