package dev.spillway.spark.write.exec;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.PlannedWrite;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * Turns rows into parcels: Arrow batches, each addressed to the task that owns its buckets. Public,
 * like the other plan nodes, because Catalyst copies nodes by reflection.
 */
public final class Route extends LogicalPlan {
  private static final StructType PARCEL =
      new StructType()
          .add("token", DataTypes.IntegerType, false)
          .add("parcel", DataTypes.BinaryType, false);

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
    List<Attribute> parcel = List.copyOf(Scala.list(DataTypeUtils.toAttributes(PARCEL)));
    SQLConf conf = query.conf();
    // A count of our own would stop AQE from merging tasks. Without AQE, it saves the empty ones.
    int useful = Math.min(conf.numShufflePartitions(), write.maxUsefulTasks());
    boolean adaptive = conf.adaptiveExecutionEnabled() && !write.needsEveryTask(useful);
    int tasks = adaptive ? conf.numShufflePartitions() : useful;
    return new RepartitionByExpression(
        Scala.seqOf(parcel.get(0)),
        new Route(query, Scala.seq(parcel), write, tasks),
        adaptive ? Option.empty() : Option.apply(tasks),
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
}
