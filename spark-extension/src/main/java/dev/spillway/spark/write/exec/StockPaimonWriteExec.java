package dev.spillway.spark.write.exec;

import dev.spillway.spark.commit.GuardedTables;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.WriterChoice;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * Runs stock's plan unchanged, and shows why. Strict mode fails here, not in planning, so that
 * EXPLAIN still works.
 */
public final class StockPaimonWriteExec extends V2CommandExec {
  private final SparkPlan child;
  private final transient WriterChoice decision;

  public StockPaimonWriteExec(SparkPlan child, WriterChoice decision) {
    this.child = child;
    this.decision = decision;
  }

  @Override
  public Seq<InternalRow> run() {
    decision.announce();
    List<InternalRow> result = new ArrayList<>();
    GuardedTables.committing(() -> result.addAll(List.of(child.executeCollect())));
    return Scala.seq(result);
  }

  /** Tools read a write's metrics from the top node. */
  @Override
  public Map<String, SQLMetric> metrics() {
    return child.metrics();
  }

  @Override
  public Seq<Attribute> output() {
    return child.output();
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seqOf(child);
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new StockPaimonWriteExec(children.head(), decision);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return List.of(child, decision).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof StockPaimonWriteExec;
  }
}
