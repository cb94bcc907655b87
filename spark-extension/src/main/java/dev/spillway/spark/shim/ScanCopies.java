package dev.spillway.spark.shim;

import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;

/** Spark's scan node with one part replaced. */
public final class ScanCopies {
  private ScanCopies() {}

  public static BatchScanExec withScan(BatchScanExec node, Scan scan) {
    BatchScanExec copy =
        node.copy(
            node.output(),
            scan,
            node.runtimeFilters(),
            node.ordering(),
            node.table(),
            node.spjParams());
    copy.copyTagsFrom(node);
    return copy;
  }
}
