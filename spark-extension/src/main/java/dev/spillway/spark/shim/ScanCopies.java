package dev.spillway.spark.shim;

import java.util.List;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.spark.read.PaimonSplitScan;
import org.apache.paimon.utils.Filter;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** Spark's scan node, one of its columns or Paimon's scan, with one part replaced. */
public final class ScanCopies {
  private ScanCopies() {}

  public static BatchScanExec withScan(BatchScanExec node, Scan scan) {
    return withScan(node, scan, List.copyOf(Scala.list(node.output())));
  }

  public static BatchScanExec withScan(BatchScanExec node, Scan scan, List<Attribute> columns) {
    BatchScanExec copy =
        node.copy(
            Scala.seq(columns.stream().map(AttributeReference.class::cast).toList()),
            scan,
            node.runtimeFilters(),
            node.ordering(),
            node.table(),
            node.spjParams());
    copy.copyTagsFrom(node);
    return copy;
  }

  /**
   * A column whose values are what an object's method makes of the input's. It keeps its type, name
   * and id, so that the nodes above need no change.
   */
  public static NamedExpression through(
      Attribute column, Expression input, Object target, String method) {
    Expression value =
        new Invoke(
            Literal.fromObject(target),
            method,
            column.dataType(),
            Scala.seqOf(input),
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

  /** The scan itself if it keeps its columns and all of its data filters. */
  public static PaimonScan reading(PaimonScan scan, StructType columns, Filter<Predicate> kept) {
    List<Predicate> filters = Scala.list(scan.pushedDataFilters());
    return columns.equals(scan.requiredSchema()) && filters.stream().allMatch(kept::test)
        ? scan
        : scan.copy(
            scan.table(),
            columns,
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

  public static PaimonSplitScan reading(
      PaimonSplitScan scan, StructType columns, Filter<Predicate> kept) {
    List<Predicate> filters = Scala.list(scan.pushedDataFilters());
    return columns.equals(scan.requiredSchema()) && filters.stream().allMatch(kept::test)
        ? scan
        : scan.copy(
            scan.table(),
            scan.dataSplits(),
            columns,
            scan.pushedPartitionFilters(),
            Scala.seq(filters.stream().filter(kept::test).toList()));
  }

  /** Whether Spark will generate the code that takes this node's output. */
  public static boolean hasGeneratedCode(BatchScanExec node) {
    return node.conf().wholeStageEnabled()
        && !WholeStageCodegenExec.isTooManyFields(node.conf(), node.schema());
  }
}
