package dev.spillway.spark.write.exec;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.write.WriterChoice;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * Runs stock's plan, and shows why. Strict mode fails here, not in planning, so that EXPLAIN still
 * works.
 */
public final class StockPaimonWriteExec extends V2CommandExec {
  private final SparkPlan child;
  private final transient WriterChoice decision;
  private final transient Consumer<Runnable> around;

  /** {@code around} is given the child to run, and adds what that lacks. */
  public StockPaimonWriteExec(SparkPlan child, WriterChoice decision, Consumer<Runnable> around) {
    this.child = child;
    this.decision = decision;
    this.around = around;
  }

  @Override
  public Seq<InternalRow> run() {
    decision.announce();
    return Shells.reporting(
        () -> {
          around.accept(child::executeCollect);
          return Scala.seq(List.of());
        });
  }

  @Override
  public Iterator<Object> stringArgs() {
    return Scala.<Object>seqOf(decision).iterator();
  }

  /** Tools read a write's metrics from the top node. */
  @Override
  public Map<String, SQLMetric> metrics() {
    return child.metrics();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(List.of());
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seqOf(child);
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new StockPaimonWriteExec(children.head(), decision, around);
  }

  @Override
  public int productArity() {
    return 3;
  }

  @Override
  public Object productElement(int index) {
    return List.of(child, decision, around).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof StockPaimonWriteExec;
  }
}
