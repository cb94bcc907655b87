package dev.spillway.spark.shim;

import java.util.List;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.spark.read.PaimonSplitScan;
import org.apache.paimon.utils.Filter;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import scala.Option;

/** Spark's scan node, one of its columns or Paimon's scan, with one part replaced. */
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

  /**
   * A column whose values go through an object's method. It keeps its type, name and id, so that
   * the nodes above need no change.
   */
  public static NamedExpression through(Attribute column, Object target, String method) {
    Expression value =
        new Invoke(
            Literal.fromObject(target),
            method,
            column.dataType(),
            Scala.seqOf(column),
            Scala.seq(List.of()),
            /* propagateNull= */ true,
            /* returnNullable= */ false,
            /* isDeterministic= */ true);
    return new Alias(
        value,
        column.name(),
        column.exprId(),
        column.qualifier(),
        Option.apply(column.metadata()),
        Scala.seq(List.of()));
  }

  /** The scan itself if it keeps all of its data filters. */
  public static PaimonScan withFilters(PaimonScan scan, Filter<Predicate> kept) {
    List<Predicate> filters = Scala.list(scan.pushedDataFilters());
    return filters.stream().allMatch(kept::test)
        ? scan
        : scan.copy(
            scan.table(),
            scan.requiredSchema(),
            scan.pushedPartitionFilters(),
            Scala.seq(filters.stream().filter(kept::test).toList()),
            scan.pushedLimit(),
            scan.pushedTopN(),
            scan.pushedVectorSearch(),
            scan.pushedHybridSearch(),
            scan.pushedFullTextSearch(),
            scan.pushedVariantExtractions(),
            scan.pushedMapSelectedKeys(),
            scan.preserveDataGrouping());
  }

  public static PaimonSplitScan withFilters(PaimonSplitScan scan, Filter<Predicate> kept) {
    List<Predicate> filters = Scala.list(scan.pushedDataFilters());
    return filters.stream().allMatch(kept::test)
        ? scan
        : scan.copy(
            scan.table(),
            scan.dataSplits(),
            scan.requiredSchema(),
            scan.pushedPartitionFilters(),
            Scala.seq(filters.stream().filter(kept::test).toList()));
  }

  /** Whether Spark will generate the code that takes this node's output. */
  public static boolean hasGeneratedCode(BatchScanExec node) {
    return node.conf().wholeStageEnabled()
        && !WholeStageCodegenExec.isTooManyFields(node.conf(), node.schema());
  }
}
