package dev.spillway.spark.write.plan;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** Runs one of Paimon's commands with what it lacks: a check before, and a cache refresh after. */
public final class AroundStockExec extends V2CommandExec {
  /** Given the command, which it runs. */
  public interface Around {
    void run(Runnable command);
  }

  private final SparkPlan child;
  private final transient Around around;

  public AroundStockExec(SparkPlan child, Around around) {
    this.child = child;
    this.around = around;
  }

  @Override
  public Seq<InternalRow> run() {
    return Shells.reporting(
        () -> {
          around.run(child::executeCollect);
          return Scala.seq(List.of());
        });
  }

  @Override
  public Map<String, SQLMetric> metrics() {
    return child.metrics();
  }

  @Override
  public Iterator<Object> stringArgs() {
    return Scala.seq(List.of()).iterator();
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
    return new AroundStockExec(children.head(), around);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return List.of(child, around).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof AroundStockExec;
  }
}
