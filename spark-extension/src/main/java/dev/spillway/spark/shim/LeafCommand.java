package dev.spillway.spark.shim;

import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.command.RunnableCommand;
import scala.Enumeration;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** A statement that Spark runs once, on the driver. Scala would make this a case class. */
public final class LeafCommand extends LogicalPlan implements RunnableCommand {
  /** What the statement does. Plans show its {@code toString}. */
  public interface Body {
    List<Row> run(SparkSession session);
  }

  private final Body body;
  private final Seq<Attribute> output;

  /** Spark copies a node through this constructor. */
  public LeafCommand(Body body, Seq<Attribute> output) {
    this.body = body;
    this.output = output;
  }

  @Override
  public Seq<Row> run(SparkSession session) {
    return Scala.seq(Shells.reporting(() -> body.run(session)));
  }

  @Override
  public String nodeName() {
    return body.getClass().getSimpleName();
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  @Override
  public Statistics stats() {
    return RunnableCommand.super.stats();
  }

  @Override
  public Seq<LogicalPlan> children() {
    return Scala.seq(List.of());
  }

  @Override
  public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
    return this;
  }

  @Override
  public Seq<Enumeration.Value> nodePatterns() {
    return Scala.seqOf(TreePattern.COMMAND());
  }

  @Override
  public void org$apache$spark$sql$catalyst$plans$logical$Command$_setter_$nodePatterns_$eq(
      Seq<Enumeration.Value> unused) {}

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? body : output;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof LeafCommand;
  }
}
