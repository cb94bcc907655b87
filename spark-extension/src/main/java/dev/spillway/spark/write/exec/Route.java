package dev.spillway.spark.write.exec;

import dev.spillway.arrow.shuffle.ShufflePlan;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.PlannedWrite;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * Turns rows into parcels: Arrow batches, each addressed to the task that owns its buckets. Public,
 * like the other plan nodes, because Catalyst copies nodes by reflection.
 */
public final class Route extends LogicalPlan {
  private final LogicalPlan child;
  private final Seq<Attribute> output;
  private final PlannedWrite write;
  private final int tasks;

  public Route(LogicalPlan child, Seq<Attribute> output, PlannedWrite write, int tasks) {
    this.child = child;
    this.output = output;
    this.write = write;
    this.tasks = tasks;
  }

  /** Brings each bucket's rows to one task. AQE may merge such tasks, but never splits one. */
  public static LogicalPlan shuffle(LogicalPlan query, PlannedWrite write) {
    ShufflePlan plan = write.shuffle();
    LogicalPlan rows =
        plan.indexShares() == 1
            ? query
            : shuffle(query, write, plan.indexShares(), plan.sharesMergeable());
    return shuffle(rows, write, plan.tasks(), plan.mergeable());
  }

  private static LogicalPlan shuffle(
      LogicalPlan query, PlannedWrite write, int tasks, boolean mergeable) {
    List<Attribute> parcel = ParcelRows.newOutput();
    // A count of our own stops AQE from merging tasks.
    return new RepartitionByExpression(
        Scala.seqOf(parcel.get(0)),
        new Route(query, Scala.seq(parcel), write, tasks),
        mergeable ? Option.empty() : Option.apply(tasks),
        Option.empty());
  }

  public LogicalPlan child() {
    return child;
  }

  public int tasks() {
    return tasks;
  }

  public PlannedWrite write() {
    return write;
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  /** Keeps column pruning away from the child. */
  @Override
  public AttributeSet references() {
    return child.outputSet();
  }

  @Override
  public Seq<LogicalPlan> children() {
    return Scala.seqOf(child);
  }

  @Override
  public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
    return new Route(children.head(), output, write, tasks);
  }

  @Override
  public int productArity() {
    return 4;
  }

  @Override
  public Object productElement(int index) {
    return List.of(child, output, write, tasks).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof Route;
  }

  /** Catalyst compares plans to see whether a rule changed them. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Route route
        && child.equals(route.child)
        && output.equals(route.output)
        && write.equals(route.write)
        && tasks == route.tasks;
  }

  @Override
  public int hashCode() {
    return Objects.hash(child, output, write, tasks);
  }
}
